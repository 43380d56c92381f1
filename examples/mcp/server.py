from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("rooms")
rooms = {1: {"seats": 4, "booked_by": None}, 2: {"seats": 10, "booked_by": None}, 3: {"seats": 6, "booked_by": "Ines"}}


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def get_room(room: int) -> dict:
    """Show a room's seats, and who has booked it."""
    return rooms[room]


@server.tool()
def book_room(room: int, name: str) -> str:
    """Book a room for this afternoon."""
    rooms[room]["booked_by"] = name
    return f"Room {room} is booked for {name}."


server.run()
