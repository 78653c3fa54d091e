"""Why a set that was found by its ranks may be no finding."""

NO_HIT, NO_REPLICATES = "no hit", "no replicates"
CAUTIONS = {
    NO_HIT: "None of its proteins is a hit: they only lean this way together. Take it as a lead.",
    NO_REPLICATES: "Without replicates, proteins that stray together in one sample cannot be told "
    "from proteins that change. Take it as a lead.",
}
