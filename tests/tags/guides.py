"""XMLTV for tests."""


def programme(title, start="20260301200000 +0100", *, channel="one", description="", categories=(), more=""):
    inner = f"<title>{title}</title><desc>{description}</desc>{more}"
    inner += "".join(f"<category>{category}</category>" for category in categories)
    return f'<programme start="{start}" channel="{channel}">{inner}</programme>\n'


def guide(*programmes, head=""):
    channel = '<channel id="one"><display-name>Das Erste</display-name></channel>'
    return f"{head}<tv>\n{''.join(programmes)}{channel}</tv>\n"
