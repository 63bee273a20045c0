"""The words that give a language away where a sentence is too short for statistics."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_WORDS = _words("""
    the and you this that it not with have are should would be can but if need just like here
    there what why please thanks thank your yours yourself from when these they does could which
    been were how who them their our about because some any more than then only looks good works
    sorry doesn didn isn people nobody everyone never get make know think
""")
"""Frequent in English, and no everyday word in most other languages of Latin script."""

ENGLISH_ABUSE = _words("""
    fuck fucks fucked fucker fuckers fucking fuckin motherfucker motherfucking shit shitty
    bullshit shithead crap crappy asshole assholes dumbass jackass dickhead bitch bitches cunt
    twat whore wanker faggot nigger retarded moron morons moronic idiotic stupid dumb pathetic
    worthless useless incompetent disgusting scum loser sucks stfu gtfo kys
""")
"""Reason to let the English models read a sentence. Whether it is abusive is their decision."""

_EVERYDAY = {
    "de": """danke dank vielen bitte nicht nein ich ist sieht erledigt genau stimmt entschuldigung
        funktioniert bist maul fresse klappe scheiße scheisse arschloch verpiss fick dich
        vollidiot schwachsinn trottel wichser hurensohn""",
    "es": """gracias hola vale listo hecho perfecto entendido acuerdo eres muy cállate callate
        mierda gilipollas pendejo cabrón cabron estúpido inútil imbécil vete jódete joder basura
        puta""",
    "fr": """merci bonjour beaucoup oui désolé parfait corrigé très ça je gueule connard
        connasse merde putain abruti crétin dégage enculé salope tais toi""",
    "it": """grazie ciao perfetto fatto scusa risolto ottimo sono questo vaffanculo fanculo stronzo
        cazzo coglione cretino deficiente zitto schifo""",
    "pt": """obrigado obrigada valeu olá não você perfeito feito desculpa beleza caralho porra foda
        foder otário babaca cala merda lixo""",
    "tr": """teşekkürler teşekkür tesekkurler sağol tamam merhaba evet hayır değil çok sağlık siktir
        salak aptal gerizekalı orospu şerefsiz defol""",
}
EVERYDAY_WORDS = {word: code for code, words in _EVERYDAY.items() for word in words.split()}
"""What a comment of a word or two tends to say, and in which language. None of it is English."""
