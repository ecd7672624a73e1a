"""What all models share: the protocol, the GP over configurations and the contest of candidates."""
