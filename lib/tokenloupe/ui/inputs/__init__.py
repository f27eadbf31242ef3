"""What the user gives the pages: tokenizers, text and documents."""
