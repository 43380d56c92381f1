"""What a search on WebShop starts from. The program is read as text and never imported."""
