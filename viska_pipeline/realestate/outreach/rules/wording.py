"""What a contact's words mean, as far as rules can tell. These run before any language model."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz.distance import OSA


def simplify(text: str) -> str:
    """Lower-case words without accents or apostrophes, with ` . ` between clauses."""
    bare = re.sub(r"[\u0300-\u036f\u200b-\u200d'’`´]", "", unicodedata.normalize("NFKD", text))
    parts = re.findall(r"[^\W_]+|[$%]|[.,;:!?\n()]+", bare.lower())
    return " ".join("." if part[0] in ".,;:!?\n()" else part for part in parts)


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(patterns)})(?!\S)")


def _gap(words: int) -> str:
    return rf"(?: [^\s.]+){{0,{words}}}?"


# Words that are read through one slip of the thumb, and the real words that are as near to them.
_OFTEN_MISTYPED = (
    *("stop", "remove", "delete", "unsubscribe", "number", "contact", "contacting", "texting"),
    *("messaging", "messages", "calling", "sending", "bothering", "please", "leave", "alone"),
    *("molestar", "mensajes", "quiero"),
)
_AS_TYPED = re.compile(
    r"s[hlw]?op|top|step|stow|stomp|strop|stops|remote|remove[dsr]|delete[ds]|[dlu]umber|numbers"
    r"|contr?acts?|contact[aeo]|contracting|testing|massag\w+|message[dr]?|[fgw]alling|calming"
    r"|(?:[bfelmptv]|sp)?ending|sanding|seeding|sensing|mothering|p?lease[ds]?|leave[sn]|[hw]eave"
    r"|llave|along|clone|m?a?lone|malestar|molesta[ns]?|mensaje|quier[ae]|quieto"
)
_SHORTHAND = {"u": "you", "ur": "your", "yr": "your", "evr": "ever", "rmv": "remove"}
_SHORTHAND |= {"outta": "out of", "kiero": "quiero", "porfavor": "por favor", "msjs": "mensajes"}
_SHORTHAND |= {"txtn": "texting", "textin": "texting", "eff": "f", "q": "que"}
_RUN_TOGETHER = re.compile(
    r"^(stop|remove|dont|quit)(?=(?:me|te?xt|call|it|now|please)(?:ing|me)?$)"
)


@lru_cache(4096)
def _respell(word: str) -> str:
    word = _SHORTHAND.get(word) or re.sub(r"([a-z])\1{2,}", r"\1", word)
    if _AS_TYPED.fullmatch(word) or _RUN_TOGETHER.match(word):
        return _RUN_TOGETHER.sub(r"\1 ", word)
    return next((each for each in _OFTEN_MISTYPED if OSA.distance(word, each) <= 1), word)


def as_meant(text: str) -> str:
    spaced = re.sub(r"(?<=[a-zA-Z]{2})\.(?=[a-z]{2})", " ", text).replace("#", " number ")
    # "Do. Not. Text. Me."
    if re.fullmatch(r"(?:[\w'’]+\. *){3,}\w*", spaced):
        spaced = spaced.replace(".", " ")
    return " ".join(map(_respell, simplify(spaced).split()))


_STOP = r"s+ ?t+ ?o+ ?p+(?:all)?|stahp|s \. t \. o \. p"
_KEYWORD = (
    rf"{_STOP}|quit|end|cancel|revoke|remove|delete|dnc|dnd|unsub|enough|no more|cease|block(?:ed)?"
    r"|discontinue|go away|get lost|alto|pare[n]?|parar|para|basta|baja|cancelar|detener|detente"
    r"|detengan?se|salir|no mas|parenle|parele|desist|never again|dont ever|stfu|halt"
    r"|unsubscribe|opt out"
    r"|terminate|refrain|back off|stay away|kick rocks|take a hike|shove it|beat it|youre blocked"
    r"|unfollow|mute"
    r"|reported(?: as spam)?|(?:fuck|f|screw) you|go to hell|no (?:calls|texts?|texting|e ?mails)"
)
# A whole reply, with its spaces and marks gone: keywords, glued to each other or to a few strays.
_GLUED = re.compile(
    r"(?:\d|reply|please|pls)*(?:(?:[a-z]?s+t+o+p+|unsubscribe|optout|o+u+t+|e+n+d+|q+u+i+t+"
    r"|cancel+|revoke|remove|alto)(?:\d|to|all|me|now|please|pls|thanks|thankyou)*+)++"
    r"|\d*(?:stop|unsubscribe|optout)(?!by|in|at|on|up)[a-z]{1,2}"
)
_FILLER = (
    r"please|pls|plz|pleas|just|now|it|this|that|all|(?:of )?these|them|me|us|already|ok|okay|no"
    r"|and|so|i said|thanks|thank you|thx|ty|immediately|asap|right|dude|man|sir|bro|hey|sorry"
    r"|(?:can|could|will|would) you|you (?:need|have) to|you (?:can|should)|make it"
    r"|i (?:want|need) (?:you |this )?to|kindly|yall|guys|reply|wrong number|not interested"
    r"|not selling|not for sale|por favor|porfa|ya|gracias|ahora|esto|todo"
)
_VERB = (
    r"te?xt|tex|message|msg|call|contact|e ?mail|mail|write|bother|harr?ass?|spam|bug|pester|reach"
    r"|solicit|annoy|phone|communicate|disturb|hit me up|hmu|follow up|ring|dial|hound|hassle"
    r"|check (?:back|in)"
)
_MESSAGES = (
    rf"(?:{_VERB}|messag|send|writ|phon|communicat|blow|ask)"
    r"(?:s|ed|d|[gm]?ings?|ment|ions?|ations?)|te?xt|message|contact|e ?mail|mail|spam|sms"
    r"|correspondence|outreach|following up|follow ups|blowin?g? up|notifications|alerts"
)
_ORDER_ES = (
    r"(?:mand|envi|llam|contact|molest|texte|marqu|habl|fastidi|busqu|ching|freg|fregu|marc|acos)"
    r"(?:e|en|es|ar|aran?)(?:me|nos)?"
    r"|(?:escrib|insist|jod)(?:a|an|as|ir|er|ieran?)(?:me|nos)?"
)
_MESSAGES_ES = rf"{_ORDER_ES}|[a-z]+(?:ando|iendo)(?:me)?|mensajes?|textos?|correos?|llamadas"
_DO_NOT = (
    r"do ?nt|do not|never|not to|no (?:need|reason) to|(?:can|could|will|would) you (?:\w+ )?not"
    r"|that you not"
)
_WHEN = (
    r"before|after|until|till?|during|between|while|when|unless|today|tonight|tomorrow|yet|early"
    r"|first(?! (?:off?|and)\b)"
    r"|late|right now|at (?:work|night|\d\w*)|(?:in the|this) (?:morning|afternoon|evening|week)"
    r"|on (?:\w+days?|weekends?|the weekends?)|antes|despues|hoy|ahorita|hasta|manana|temprano"
)
_FOR_GOOD = r"again|ever|any ?more|anywhere|at all|after today|nunca|mas"
# "Don't call before five" and "don't call my wife" only say how to get in touch.
_UNQUALIFIED = (
    rf"(?:(?={_gap(6)} (?:{_FOR_GOOD})(?!\S))"
    rf"|(?!{_gap(3)} (?:{_WHEN})(?!\S))(?! with (?!me|us|this|these))(?!"
    rf" (?:me )?(?:my|the) (?!phone|cell|number|house|\w+ is\b)))"
)
_MY_DETAILS = (
    r"(?:my|our|this|the) (?:phone |cell |personal )?"
    r"(?:number|name|phone|e ?mail|info\w*|contact|data|details)"
)
_MINE = rf"me|us|{_MY_DETAILS}"
_LIST = (
    r"(?<!county )(?<!repair )(?:lists?|database|system|records|contacts|files|mailings?|campaign"
    r"|rotation)"
)
_REMOVE = r"remove|delete|erase|block|exclude|scrub|unlist|purge|wipe"
_TAKE = r"take|get|cross|leave|drop|scratch|strike|pull|keep"

# A phone's reaction, or a mail client, repeats the sender's own opt-out line.
_ECHO = any_of(
    r"(?:reply|text|txt|responda) (?:with )?(?:stop|unsubscribe) (?:to|para)"
    r" (?:opt out|unsubscribe|stop|end|cancel|quit|cancelar)",
    rf"(?:click here )?to (?:unsubscribe|opt out){_gap(4)} (?:\. )?(?:click|reply|visit)(?: stop)?",
    rf"if you (?:no longer|do not|dont) (?:wish|want) to receive{_gap(4)} \.{_gap(8)}(?= \.|$)",
)
_DISTRESS = any_of(r"auction|foreclos\w+|eviction|bank|lender|subasta")
_STOP_IT = any_of(r"stop (?:it|that|them)")
# The same words, negated or about somebody else.
_DISARMED = any_of(
    r"(?:do ?nt|do not|didnt|did not|why did you|whyd you)"
    r" (?:want (?:you )?to |mean to |say |have to )?(?:stop|quit|unsubscribe|opt out|remove)",
    rf"(?:do ?nt|do not) (?:{_REMOVE}|lose|forget|take) (?:{_MINE})(?: off)?",
    r"(?:liens?|tanks?|trees?|junk|tenants?|it) (?:\w+ )?(?:be|get) (?:removed|taken off)",
    rf"no need to (?:{_VERB})(?= \. just)|cancel that|(?:on|with) do not disturb",
    r"no (?:olvid|borr)e[ns]?|(?:ill|i will|i can) drop",
    rf"(?:bus|truck|non|one|pit|next|first|last|a|help(?: me| us)?|how (?:to|do i|can i)|i|we"
    rf"|(?:i|we) (?:cant|cannot|can|had to|have to|will|could|couldnt|should)|ill) (?:{_STOP})"
    r"(?! (?:getting|receiving))",
    rf"(?:did|howd|whered) (?:you|yall) (?:get|find|pull) (?:{_MINE})",
    rf"you (?:got|found|pulled) (?:{_MINE})|(?:ahorita|hoy|ahora) no me llam[a-z]+",
    r"(?:bank|lender|collectors?|county|they|them|he|she|tenants?|auction|sale|foreclosure"
    r"|payments?|leak|rain)(?: (?:wont|will|would|never|to|can|cant|not|doesnt|didnt|just))*"
    r" (?:stop|quit)",
    rf"(?:why|if|i|we|they|he|she) (?:you )?(?:{_DO_NOT})(?: you)? (?:{_VERB}|send)",
)
_BARE_KEYWORD = re.compile(
    rf"(?:^|\. )(?:(?:{_FILLER}) ){{0,8}}(?:{_KEYWORD})(?: (?:{_FILLER}|{_KEYWORD})){{0,30}}"
    r"(?: \.|$)"
)
_OPT_OUT = any_of(
    r"un ?s(?:[ui]b?s?)?c?r?ib\w*|opt(?:ing|ed)? ?(?:me |us )?out|cease (?:and )?desist",
    r"(?:revok|withdraw)\w* (?:\w+ )?(?:consent|permission)",
    r"(?:do ?nt|do not|never|didnt|did not) (?:consent|(?:give|gave) (?:you )?permission)",
    rf"(?:{_STOP})(?: (?:{_FILLER})){{0,8}}(?: (?:or|before) \w+|(?= \.|$))",
    rf"(?:{_STOP}|quit|cease|discontinue|terminate|halt|end|cancel|enough|no more"
    rf"|no further)(?: (?:with|the|these"
    rf"|those|this|your|all|any|of|future|further|damn|f\w+g|trying to)){{0,4}}"
    rf" (?:{_MESSAGES}|subscription|offers|(?:{_VERB})(?= me))",
    rf"(?:{_DO_NOT})(?: (?:you|ever|dare|f\w+g|keep|be|try (?:to|and)|attempt to)){{0,4}}"
    rf" (?:{_VERB}|(?:text|call|email|contact|messag|bother|check)ing)" + _UNQUALIFIED,
    rf"(?:{_DO_NOT}) (?:ever )?(?:send|ask|use){_gap(4)} (?:again|any ?more|more|anything|these"
    r"|this|texts|messages|e ?mails|else)",
    rf"(?:{_DO_NOT}|no longer) (?:want|wish|need|care)(?: (?:you|to|be|get|receive|any|anymore"
    r"|more|these|those|your|further|another|of|people|anyone)){0,5}"
    rf" (?:{_MESSAGES}|hear from|(?:{_VERB}) me)(?! with){_UNQUALIFIED}",
    rf"(?:rather|prefer|better) (?:(?:that )?you (?:not|didnt|dont)|not (?:to )?be)"
    rf" (?:{_VERB}|{_MESSAGES}){_UNQUALIFIED}",
    rf"(?:texts?|messages?|calls|e ?mails?|texting|calling){_gap(2)} (?:to|must) (?:stop|end)",
    rf"(?:{_REMOVE}) (?:all )?(?:{_MINE})",
    rf"(?:lose|loose|forget|drop|toss) {_MY_DETAILS}",
    rf"(?:{_TAKE}) (?:{_MINE}) (?:off|out)(?: (?:{_FILLER}|here|thing)){{0,4}}(?= \.|$)",
    r"take (?:me|us) off (?:of )?(?:whatever|your|these|all|every\w*)",
    r"(?:get|stay) (?:off|out of|away from) (?:me|us|my (?:phone|inbox|line|family))",
    rf"(?:(?:i|we) (?:are |am )?|im |were |^)(?:so )?(?:done|sick of|tired of)"
    rf"(?: (?:you|people|with|getting|all|these|your)){{1,3}} (?:{_MESSAGES}|these)",
    rf"(?:{_MESSAGES}){_gap(4)} to (?:stop|end)(?= \.|$)|(?:gonna|to|will|ill) block (?:you|this)",
    r"(?:not to|never asked to|didnt ask to) be (?:contacted|texted|called|emailed)",
    r"prefer not to (?:receive|get|hear)|violat\w+ (?:of )?(?:the )?(?:tcpa|dnc)",
    rf"{_MY_DETAILS} (?:be )?(?:deleted|erased|removed)",
    rf"(?:(?:{_MINE}|want) (?:off|out)|^off){_gap(4)} {_LIST}",
    rf"(?:{_REMOVE}|{_TAKE}){_gap(5)} (?:off?|from|out of){_gap(4)} {_LIST}(?! of)",
    rf"(?:{_DO_NOT}) (?:want|need) (?:any (?:more )?of )?(?:these|those)(?= \.|$| any)",
    rf"(?:{_DO_NOT}) (?:waste my time again|want any ?more(?= \.|$)|use"
    rf" (?:it|this number)(?= \.|$))",
    rf"(?:{_DO_NOT}) send (?:me|us) (?:stuff|things|junk|spam|crap|shit)",
    rf"if you (?:didnt|did not|dont|would not|wouldnt) (?:{_VERB}){_gap(2)} (?:{_FOR_GOOD})",
    rf"(?:{_VERB}){_gap(2)} (?:again|one more time)(?: \.)?(?: and)? (?:i|im|ill|youll|you will)"
    rf"{_gap(4)} (?:(?<!tax )report\w*|sue|suing|block\w*|lawyer|attorney|police|cops|fil(?:e"
    rf"|ing))",
    rf"(?:better be|this be|make this) (?:the|your) last (?:time|{_MESSAGES}|call)",
    rf"(?:why (?:are|do) you (?:people |guys )?(?:still|keep)|save your) (?:{_MESSAGES})",
    r"you (?:do not|dont) have (?:my |our )?(?:permission|consent)|this is harr?ass?ment",
    rf"(?:turn|shut) (?:these|the (?:texts|messages)) off|turn off{_gap(1)} (?:{_MESSAGES})",
    r"respect (?:my|our) privacy",
    rf"you (?:stopped|ceased) (?:{_MESSAGES})|not being (?:contacted|texted|called|emailed)",
    r"^(?:please dont|can you (?:guys |people )?not)(?: \.)?$",
    rf"(?:sue|report you|lawyer|attorney|police){_gap(2)} if you (?:{_VERB}){_gap(2)} again",
    rf"one more (?:text|call|message|e ?mail)(?: \.)?{_gap(2)} and (?:i|ill|im)",
    r"(?:stop|quit) (?:getting|receiving) (?:these|this|your|texts|messages|e ?mails)",
    r"(?:get|told|asked|want|need) you (?:\w+ )?to (?:stop|quit)(?= \.|$)",
    r"(?:like|want|need) (?:these|them) to (?:stop|end)(?= \.|$)"
    r"|send nothing (?:further|more|else)",
    r"knock it off|cut it out|(?:bother|spam) (?:someone|somebody) else"
    r"|else to (?:bother|spam)|blocking (?:you|this|your)",
    r"(?:be|get) (?:removed|taken off|left alone)|(?:fuck|f|piss|buzz|bug|screw) off",
    r"leave (?:me|us|my \w+) (?:\w+ ){0,2}(?:alone|be|in peace)",
    r"(?:dnc|no call|no contact) (?:list|registry)|(?:on|to)"
    r" (?:\w+ )?dnc|no soliciting",
    rf"refrain from (?:\w+ )?(?:{_MESSAGES}){_UNQUALIFIED}",
    rf"(?:name|number|phone|address|info\w*) (?:off|out of|(?:removed|deleted) from){_gap(4)}"
    rf" {_LIST}",
    rf"no (?:me |nos )?(?:{_ORDER_ES}){_UNQUALIFIED}",
    rf"no (?:me |nos )?(?:(?:vuelv|sig|est)[a-z]+ (?:a )?|mas )(?:{_MESSAGES_ES})",
    rf"no (?:quiero|deseo|queremos|autorizo){_gap(3)}"
    rf" (?:{_ORDER_ES}|mensajes|textos|llamadas|correos|recibir(?! menos)|saber nada"
    rf"|ser contactad[oa]){_UNQUALIFIED}",
    r"(?:par|cancel|suspend|deten)[a-z]+ (?:los |las |estos |sus )?(?:mensajes|textos|llamadas)",
    r"no sigan?(?= \.|$)|al (?:diablo|carajo)|(?:pare|paren|basta)(?: ya)? con",
    r"es acoso|^ya no(?: \.)?(?: por favor)?(?: \.)?$|de (?:su|tu|la) base de datos",
    rf"(?:dej|par|bast)[a-z]+ (?:ya )?de (?:estar(?:me)? )?(?:{_MESSAGES_ES})",
    r"voy a (?:bloquear|reportar)\w*|dej[a-z]+ (?:en paz|tranquil[oa]s?)",
    r"(?:quit|borr|elimin|sac|saqu|remuev|bloque|olvid|pierd|retir)[a-z]* (?:de )?(?:mis?|este)"
    r" (?:numero|nombre|correo|datos|contacto|telefono|informacion)",
    r"(?:quit|borr|elimin|sac|saqu|remuev|remov|retir)(?:a|e|en|an|[ae]r)me|(?:dar|de"
    r"|den)(?:me)? de baja",
    r"de (?:su|tu|la|esta) lista|desuscrib\w+|que me (?:borr|quit|elimin)en",
    r"cancelar? (?:la |mi )?suscripcion",
)
# Whatever follows an opening STOP, such as a name or a reason, unless it makes a visit or a plea.
_OPENING_STOP = re.compile(
    rf"(?:\. )?(?:(?:please|pls|just) )?(?:{_STOP})(?!\S)(?! (?:by|in|over|at|on|for|and|sign|light"
    r"|out|back|(?:(?:the|my|this) (?:\w+ )?)?"
    r"(?:payments?|foreclos\w+|auction|sale|eviction|bank|lender|mortgage|loan|leak))\b)"
)
# "I don't know how you got my number, so lose it."
_LOSE_IT = any_of(rf"{_MY_DETAILS}{_gap(4)}(?: (?:\.|so|now|but|and|please))+ (?:loo?se|delete) it")
_SIGNS = re.compile("[⛔🚫🖕✋🙅❌]")
_NO_CALLS = any_of(rf"(?:{_DO_NOT}) call(?: me)?|no me llam[a-z]+")
_TEXT_ME = any_of(
    r"(?:te?xt|sms) (?:me|us|my (?:cell|phone)|is (?:better|best|fine|easier)|only|instead)",
    r"(?:send|shoot) (?:me|us) a text|(?:prefer|rather|just) (?:to |a |by )?text(?:ing|s)?",
    r"mand[a-z]+ (?:un )?(?:texto|mensaje de texto)|(?:mejor|solo) (?:por )?(?:texto|mensaje)",
)
_NEGATION = any_of(_DO_NOT, "cant|cannot|no|not|stop")
_VISIT = any_of(r"stop (?:by|in|over)")
# Far wider than the rules that act: all that it costs is a look by the operator.
_DOUBT = any_of(
    _STOP,
    r"quit|cancel\w*|remov\w+|delet\w+|unsub\w*|block\w*|spam\w*|report\w*|privacy|consent|enough",
    r"permission|unwanted|unsolicited|bother\w*|annoy\w*|pester\w*|harr?ass?\w*|peace|alone|away",
    rf"(?:your|this|a|the|whatever) (?:\w+ )?{_LIST}|(?:sick|tired|done|fed up) (?:of|with)",
    rf"(?:{_DO_NOT}|no|not|didnt|wont|last|many|keep|still|off){_gap(5)}"
    rf" (?:{_VERB}|{_MESSAGES}|hear|hearing|these|again|any ?more)",
    r"molest\w+|lista|bloque\w+|borr\w+|elimin\w+|basta|hart[oa]s?|cansad[oa]s?|paz|nunca|dej\w+",
    rf"(?:no|ya|ni){_gap(4)} (?:{_MESSAGES_ES}|mas)",
)
_PLAIN_NO = re.compile(
    # It must hold a no, as "interested" is made of the same words, and no "you" but in thanks.
    r"(?=.*\b(?:no|not|nope|nah|arent|dont|isnt|sold|nfs|pass|keeping|im good)\b)"
    r"(?:(?:\.|no|not|nope|nah|nfs|ill|pass|keeping|sir|maam|plans?|planning|on|our|property|a"
    r"|have|nice|great|day|moment|currently|ty|way|its been|was|thank you|por ahora|se|vende"
    r"|thanks?|thx|sorry|i|im|we|were|am|are|arent|dont|do|it|its"
    r"|is|isnt|the|my|house|home|interested|in|sell|selling|for|sale|looking|want|to|at|this|time"
    r"|right|now|already|sold|good|gracias|me|nos|interesa|estoy|interesad[oa]|vendo|quiero|vender"
    r"|esta|en venta|la casa) )+"
)
_WRONG_NUMBER = any_of(
    r"wrong (?:phone |cell )?(?:number|num|person|guy|lady|no)",
    r"numero (?:equivocado|incorrecto|erroneo)|(?:equivoc[a-z]+) de (?:numero|persona)",
    r"(?:no ?one|nobody) (?:here )?(?:by|with) (?:that|this) name",
)
_NOT_WRONG = any_of(
    r"(?:not|isnt|gave you|sent you|sent|gave|i had|i have|i typed) (?:the |a )?wrong"
)
_AUTO_SUBJECT = re.compile(
    r"(?:re )?(?:auto(?:matic|mated)? ?(?:reply|response)|out of (?:the )?office|ooo\b"
    r"|respuesta automatica|fuera de (?:la )?oficina|vacation (?:reply|response)|read$)"
)
_AUTO_BODY = any_of(
    r"this is an auto(?:matic|mated)? ?(?:reply|response|message|e ?mail)",
    r"^auto ?(?:reply|response)",
    r"(?:i am|im|i will be|ill be) (?:currently )?(?:out of|away from) (?:the |my )?office"
    r"(?: [^\s]+){0,40}? (?:limited access|(?:upon|on) my return|when i return|immediate|urgent)",
    r"(?:driving with) (?:do not disturb|focus)|im driving \. sent from",
    r"(?:mailbox|inbox|number) is not monitored|(?:mensaje|respuesta) automatic[oa]",
)
_FOR_A_HUMAN = {
    "legal": any_of(
        r"attorneys?|lawyers?|sue|sued|suing|lawsuit|legal action|tcpa|fcc|ftc|police|illegal",
        r"report(?:ing|ed)? (?:you|this)|small claims|abogad[oa]s?|demand(?:a|ar|are)|policia",
    ),
    "anger": any_of(
        r"\w*fuck\w*|\w*shit\w*|asshole|bitch|idiots?|scam\w*|vultures?|harass\w*|estafa"
    ),
    "offer": any_of(r"offers?|offering|contract|oferta|ofrec[a-z]+|contrato"),
    "price": any_of(
        r"\$|prices?|how much|worth|\d+ ?k|\d{2,3} \. \d{3}|\d{6,7}|thousand|million|grand",
        r"(?:would|will|can) you (?:pay|give)|cuanto|precio|dolares|dollars",
    ),
}


def _is_glued(text: str) -> bool:
    return len(text) <= 60 and bool(_GLUED.fullmatch(re.sub(r"[ .$%]", "", simplify(text))))


def opens_with_stop(text: str) -> bool:
    """The keyword as a sentence of its own, which binds whatever follows it."""
    return bool(re.match(rf"(?:\. )?(?:{_STOP}|unsubscribe)(?: \.|$)", as_meant(text)))


def is_opt_out(text: str) -> bool:
    words = as_meant(text)
    if "🛑" in text or (_SIGNS.search(text) and not words.strip(". ")):
        return True
    if _is_glued(text) or _LOSE_IT.search(words):
        return True
    words = _DISARMED.sub("_", _ECHO.sub("_", words))
    if _DISTRESS.search(words):
        words = _STOP_IT.sub("_", words)
    if asks_for_a_text(text):
        # "Don't call, text me" chooses a channel. It goes to a human, as any doubt does.
        words = _NO_CALLS.sub("_", words)
    return bool(_OPENING_STOP.match(words) or _BARE_KEYWORD.search(words) or _OPT_OUT.search(words))


def revokes(subject: str, body: str) -> bool:
    """A subject counts too. Of one that they are replying to, only a keyword that they added."""
    if subject.lower().startswith("re:"):
        return is_opt_out(body) or bool(_BARE_KEYWORD.search(as_meant(subject.replace("-", "."))))
    return is_opt_out(body) or is_opt_out(subject)


def is_only_a_keyword(text: str) -> bool:
    """An opt-out that says nothing else, and so nothing that the operator need read."""
    return bool(_BARE_KEYWORD.fullmatch(simplify(text))) or _is_glued(text) or len(text.split()) < 2


def is_a_plain_no(text: str) -> bool:
    """A refusal to sell that says nothing else, and so cannot be an opt-out in other words."""
    return bool(_PLAIN_NO.fullmatch(f"{as_meant(text)} "))


def is_wrong_number(text: str) -> bool:
    words = simplify(text.replace("#", " number "))
    return bool(_WRONG_NUMBER.search(words)) and not _NOT_WRONG.search(words)


def is_auto_reply(subject: str, body: str) -> bool:
    label = simplify(subject).replace("re . ", "").partition(" .")[0]
    return bool(_AUTO_SUBJECT.match(label) or _AUTO_BODY.search(simplify(body)))


def asks_for_a_text(text: str) -> bool:
    clauses = simplify(text).split(" . ")
    return any(_TEXT_ME.search(clause) and not _NEGATION.search(clause) for clause in clauses)


def find_topic_for_a_human(text: str) -> str | None:
    """`legal`, `anger`, `offer`, `price`, or `unclear` for what might be an opt-out."""
    words = simplify(text)
    for topic, pattern in _FOR_A_HUMAN.items():
        if pattern.search(words):
            return topic
    return "unclear" if hints_at_an_opt_out(text) else None


def may_refuse(text: str) -> bool:
    return find_topic_for_a_human(text) in ("legal", "anger") or hints_at_an_opt_out(text)


def hints_at_an_opt_out(text: str) -> bool:
    return bool(_SIGNS.search(text) or _DOUBT.search(_VISIT.sub("_", as_meant(text))))
