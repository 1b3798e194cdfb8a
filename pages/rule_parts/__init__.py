"""The parts of the rule and optimise views."""
