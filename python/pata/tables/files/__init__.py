"""Opens text files, workbooks and data frames as sheets of cells."""
