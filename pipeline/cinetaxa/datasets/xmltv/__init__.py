"""TV guides in the XMLTV format."""
