"""What a search on PushT starts from. The programs are read as text and never imported."""
