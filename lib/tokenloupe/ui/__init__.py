"""The parts that the pages of the app share."""
