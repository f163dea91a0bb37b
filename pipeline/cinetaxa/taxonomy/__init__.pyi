from .graph import Edge as Edge, Taxonomy as Taxonomy
