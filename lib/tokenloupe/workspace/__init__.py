"""Where things are kept, and the stored records with their upgrades."""
