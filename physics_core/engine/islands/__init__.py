"""Islands: groups of bodies that each choose their own rates, and sleep together."""
