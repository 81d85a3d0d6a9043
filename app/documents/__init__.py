"""Reading the text of the files that users attach."""
