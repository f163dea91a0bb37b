"""Tables 1 to 3 of Thalhammer, Hölbling and Fensel, "Employing User-Generated Tags to Provide Personalized
as well as Collaborative TV Recommendations". The paper names no users: ours are chosen to give Table 2.
"""

import pandas as pd

VOCABULARY_SIZE = 1140

# For each programme: the viewer's tags, and those that the right column of Table 2 adds.
HISTORY = {
    "Simpsons A": ("comic satire spass", "zeichentrick lustig"),
    "Broken Comedy": ("fun lustig satire", ""),
    "Navy CIS": ("spannend", "gerichtsmedizin ncis navy"),
    "Simpsons B": ("cartoon lustig", "lachen chillen lisa homer kult kult bart"),
    "Stargate": ("sci-fi", ""),
    "Verführung einer Fremden": ("spannend thriller", ""),
    "switch reloaded": ("lustig verarsche", "parodie satire tv"),
}

PREDICTED = {
    "Cobra 11": """action 3.937 polizei 1.999 krimi 1.995 spannend 1.990 autos 0.989 aufregend 0.898
        aktion 0.896 serie 0.879""",
    "Asterix": """film 1.617 comic 1.613 geschichte 1.597 spielfilm 0.859 spass 0.859 comik 0.859
        lustig 0.859 zeichentrick 0.858""",
    "Simpsons": """zeichentrick 6.357 homer 3.653 comedy 3.552 kult 3.535 lustig 3.434 humor 2.529
        serie 1.957 cartoon 1.773 simpsons 1.711 entspannung 1.549 amerika 1.498 fun 0.761 marge 0.899
        james_brooks 0.824 chillen 0.750 neue_folgen 0.736 bart 0.726""",
}

SCORES = {
    "personalized": {
        "Simpsons": (0.655, {"Simpsons B": 0.677, "switch reloaded": 0.651, "Broken Comedy": 0.636}),
        "Asterix": (0.629, {"Simpsons A": 0.648, "Simpsons B": 0.619, "switch reloaded": 0.619}),
        "Cobra 11": (0.623, {"Navy CIS": 0.679, "Verführung einer Fremden": 0.659, "Stargate": 0.499}),
    },
    "collaborative": {
        "Simpsons": (0.690, {"Simpsons B": 0.742, "Simpsons A": 0.702, "Broken Comedy": 0.611}),
        "Asterix": (0.650, {"Simpsons A": 0.776, "Broken Comedy": 0.572, "switch reloaded": 0.554}),
        "Cobra 11": (0.576, {"Navy CIS": 0.588, "Verführung einer Fremden": 0.626, "Stargate": 0.499}),
    },
}


def taggings():
    rows = [("viewer", item, tag) for item, (own, _) in HISTORY.items() for tag in own.split()]
    for item, (_, others) in HISTORY.items():
        rows += [(f"other{number}", item, tag) for number, tag in enumerate(others.split())]
    return pd.DataFrame(rows, columns=["user", "item", "tag"])


def candidates():
    rows = [
        (item, tag.replace("_", " "), float(weight))
        for item, cloud in PREDICTED.items()
        for tag, weight in zip(cloud.split()[::2], cloud.split()[1::2], strict=True)
    ]
    return pd.DataFrame(rows, columns=["item", "tag", "weight"])
