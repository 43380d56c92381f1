"""What a world must offer, and one package per kind of world."""
