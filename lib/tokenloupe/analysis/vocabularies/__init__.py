"""What is inside vocabularies, and how they relate: by the bytes that tokens stand for."""
