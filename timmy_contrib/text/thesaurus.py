"""A question asks about a "weapon"; the answer spoke of an axe. English only."""

from .terms import terms

# Words that a question might use: other words that its answer might use.
_GROUPS = """
    pet animal creature beast companion: dog puppy pup cat kitten horse pony bird parrot owl raven
        falcon hawk fish rabbit hamster rat ferret snake lizard turtle wolf fox goat hound;
    mount steed horse ride: mare stallion pony mule donkey camel gelding;
    name call: nickname;
    weapon blade wield: sword axe dagger knife bow crossbow spear mace hammer staff club gun;
    armor wear clothes clothing outfit: helmet shield boots cloak gloves hat coat robe shirt dress;
    money cost price pay owe debt fee spend: gold silver coin copper crown dollar cash lend borrow;
    buy purchase acquire order: sell shop;
    fear afraid scared frightened terrified phobia: hate;
    allergy allergic: sick rash;
    favorite prefer enjoy: love adore;
    job profession occupation career trade living: work smith merchant guard teacher nurse farmer;
    home hometown live born birthplace: village town grow house move;
    family relative: mother father parent brother sister son daughter child kid wife husband aunt
        uncle cousin grandmother grandfather grandma grandpa;
    sibling: brother sister;
    child kid: son daughter baby;
    parent: mother father;
    spouse partner marry relationship: wife husband wedding girlfriend boyfriend single;
    die death dead kill: slay funeral passed;
    injury injure hurt wound health illness sick: pain doctor hospital ankle knee;
    color: red blue green yellow black white purple orange pink gray brown crimson;
    food eat meal dish cook recipe: bread cheese soup stew pie cake meat chicken fish salad fruit
        apple pizza pasta rice dinner lunch breakfast bake;
    drink beverage: ale beer wine mead cider tea coffee milk juice;
    material metal: iron steel bronze copper silver gold wood oak leather stone;
    vehicle car boat ship vessel: cart wagon truck bike;
    book novel read author: story series;
    film movie: watch cinema;
    music instrument song band musician: guitar piano violin drum flute harp lute sing concert;
    sport exercise: football soccer basketball tennis swim run gym yoga surf ski;
    hobby activity pastime interest: paint draw hike camp read write cook dance swim fish garden;
    art artwork: paint draw sculpture pottery sketch;
    travel trip journey visit vacation holiday country city: tour abroad fly;
    school study education: college university class degree student;
    event: party festival fair concert conference parade wedding tournament competition;
    gift present receive: give;
    language: english french german spanish russian chinese
"""


def _read() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    asked: dict[str, list[str]] = {}
    said: dict[str, list[str]] = {}
    for group in _GROUPS.split(";"):
        general, particular = map(terms, group.split(":"))
        for term in general:
            asked.setdefault(term, []).append(f"about {general[0]}")
        for term in general + particular:
            said.setdefault(term, []).append(f"about {general[0]}")
    return asked, said


# Term: index keys. The second is stored with each line.
GROUPS_ASKED, GROUPS_SAID = _read()
