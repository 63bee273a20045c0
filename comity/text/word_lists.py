"""Words that decide which models read a sentence. Whether it is abusive is their decision."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_WORDS = _words("""
    the and you this that it not with have are should would be can but if need just like here
    there what why please thanks thank your yours yourself from when these they does could which
    been were how who them their our about because some any more than then only looks good works
    sorry doesn't didn't isn't don't it's i'm you're people nobody everyone never get make know
    think
""")
"""Frequent in English, and no everyday word in most other languages of Latin script."""

ENGLISH_ABUSE = _words("""
    you your yourself you're fuck fucks fucked fucker fuckers fucking fuckin motherfucker
    motherfucking shit shitty bullshit shithead crap crappy asshole assholes dumbass jackass
    dickhead bitch bitches cunt twat whore wanker faggot nigger retarded moron morons moronic
    idiotic stupid dumb pathetic worthless useless incompetent disgusting scum loser sucks stfu
    gtfo kys chink dyke kike nigga paki raghead spic tranny wetback
""")
"""The English models read a sentence with one of these, whatever its language."""

_INSULTS = {
    "de": """arschloch arschlöcher depp drecksau dummkopf fick fotze fresse hurensohn klappe
        missgeburt miststück penner scheiße scheisse schlampe schwachkopf schwachsinn schwuchtel
        spast trottel verpiss vollidiot vollpfosten wichser""",
    "es": """boludo cabrón cabron callate cállate capullo chinga chingada culero estúpido estupido
        gilipollas hijueputa imbécil imbecil inútil joder jódete jodete malparido mamón maricón
        maricon mierda pelotudo pendejo pendejos puta puto subnormal tonto""",
    "fr": """abruti abrutis bouffon connard connards connasse couillon crétin débile dégage enculé
        encule enfoiré enfoire fdp gueule merde nique pédé putain pute salaud salope""",
    "it": """bastardo cazzo coglione coglioni cretino deficiente fanculo frocio imbecille merda
        minchia puttana stronza stronzo troia vaffanculo""",
    "pt": """arrombado babaca bosta caralho cuzão cuzao escroto foda foder idiota otário otario
        porra retardado vagabunda viado""",
    "ru": """cyka suka suki debil debily durak dura mraz tvar ublyudok urod urody svoloch padla
        chmo kozel tupoy tupoi gandon gondon shlyuha shluha""",
    "tr": """ahmak amk amına amina aptal beyinsiz dangalak gerizekalı gerizekali ibne orospu
        pezevenk piç salak şerefsiz serefsiz sikerim sikeyim siktir yavşak yavsak""",
}
FOREIGN_INSULTS = {word: code for code, words in _INSULTS.items() for word in words.split()}
"""The multilingual model reads a sentence with one of these, whatever its language."""

RUSSIAN_OBSCENITY = re.compile(
    r"(?:na|po|o|a|ni)?(?:k?h|x)u(?:[yj]\w*|[ie](?:l|v|n|s|t)\w*)|(?:na|po)(?:k?h|x)ui"
    r"|\w*pizd\w*|bl[yji]a(?:[dt]\w*)?|(?:dolb[oa]|za|u|vy|na)[yj]?[eo]b(?:al|an|ok|is|at)\w*"
    r"|dolb[oa][yj]?[eo]b\w*|[yj]?eb(?:al|an|at|lan|uch)\w*|mud(?:ak|il)\w*|pid[oa]r\w*"
    r"|g[oa]vn[oa]\w*|zhop\w+|\w+zhop"
)
"""The same for Russian in Latin letters, whose roots take many prefixes and endings."""
