"""Ask/tell optimisers, feasibility learning and studies."""
