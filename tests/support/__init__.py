"""What the tests share: scripted machines, the programs, and a private desktop."""
