"""`dolma tokens`: its flags and config files, as an export."""
