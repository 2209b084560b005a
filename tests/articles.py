"""Long texts for tests. All are model-written."""

import random

SUBJECTS = {
    "council": "The council met on Tuesday to approve the budget. Members argued about the rate of the property tax. "
    "The treasurer reported a small deficit. A vote on the new parking fees was put off. The mayor thanked the clerk.",
    "bread": "Knead the dough until it is smooth. Leave the loaf to rise in a warm place. Rye flour makes a denser "
    "crumb. Bake it in a very hot oven until the crust is brown. A sourdough starter must be fed every day.",
    "football": "The striker scored twice before half time. The referee sent off a defender. The goalkeeper saved a "
    "late penalty. The coach praised his midfield after the match. The team is now third in the league.",
    "software": "The compiler reports a type error in the parser. Each commit is tested before it is merged. The "
    "database query needs an index. A memory leak crashed the server. The next release drops the old interface.",
    "music": "The orchestra rehearsed the second symphony. The violins enter softly after the horns. The conductor "
    "asked for a slower tempo. The choir sings in the last movement. The concert ended with a piano sonata.",
    "law": "The tenant must give three months of notice. The court dismissed the appeal with costs. The contract "
    "binds both parties. A witness gave evidence under oath. The judge will hand down a ruling in writing.",
    "winter": "Children roll three big balls of snow and stack them up. The snowman gets a carrot for a nose. Lumps "
    "of coal are his eyes and buttons. A hat and a scarf finish the snowman. He melts when the frost is over.",
    "sailing": "The sailboat heels as the wind fills the mainsail. The crew trims the jib and ducks under the boom. "
    "A keel keeps the yacht upright on the sea. The skipper tacks towards the harbour. The mast carries two sails.",
}


def article(subject, paragraphs=3, seed=0):
    """Each paragraph is about one passage long."""
    rng, sentences = random.Random(seed), SUBJECTS[subject].removesuffix(".").split(". ")
    return "\n\n".join(". ".join(rng.choices(sentences, k=18)) + "." for _ in range(paragraphs))
