"""From files and folders to recordings and labels."""
