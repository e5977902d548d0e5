"""Messages that share some wording, and are otherwise independent of each other."""

PRODUCT = "Zephyr X200"
DESK = f"""Thank you for your patience while the courier looks for that parcel.

We checked the {PRODUCT} this morning and found a loose cable inside.

Our warehouse was closed by snow all week, so thank you for your patience.

Does the {PRODUCT} switch itself off when its battery runs low?

A refund usually takes several days. Thank you for your patience, and sorry about any trouble.

Most people clean the {PRODUCT} with warm water and a soft cloth.

I have asked an engineer to ring back before lunch; thank you for your patience until then.

Please let us know if anything else goes wrong with the new charger.

Spare filters for the {PRODUCT} arrive next month, so please let us know how many would help.

Should neither colour suit the kitchen, please let us know and keep the box.

Both invoices were paid twice by mistake: please let us know which account gets the money."""

_AROUND = [
    "Everyone at the harbour knows that {} on cold mornings.",
    "My aunt wrote a long letter to say {}, which surprised nobody.",
    "If {} then we should order several more jars before winter.",
    "During yesterday's tour a keeper explained why {} so much.",
    "Children laugh whenever they hear {}, even after many visits.",
    "Perhaps {} because nothing sweeter grows near its island.",
]


def said_thrice(phrase, start=0):
    return "\n\n".join(sentence.format(phrase) for sentence in _AROUND[start : start + 3])
