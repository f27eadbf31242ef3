"""What a conversation costs, through each model's real chat template."""
