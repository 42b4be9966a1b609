"""The English words that the offline model knows. Each list is parted by white space, and holds no logic."""

# Too frequent to say what a text is about.
STOP = """
a about after again against all also am an and any anything are as at be because been before being both but by can
could did do does doing don done each else every for from had has have he her here him his how i if in into is it
its just let like ll may me might more most much must my need no nor not now of off on once one only or other our
out over own please re s said say says she should so some something such t tell than thank thanks that the their
them then there these they thing this those through to too under up us use used user using ve very want was we were
what when whenever where whether which while who why will with would yes you your
"""
COMMON = "add check edit file get help list make new read run work write"  # they say little about a topic
# The first word of each row stands for the rest.
SYNONYMS = (
    "read open show view display inspect look see",
    "run execute launch",
    "check verify confirm validate",
    "match compare same equal identical agree",
    "add insert append put",
    "edit change modify update revise",
    "delete remove erase",
    "get fetch retrieve find lookup",
    "make create generate build",
    "summarise summarize",
    "helper subagent",
)

# Words that cannot change what a call means.
HARMLESS = """
a an the this that its it my our your me us for with and to from into on in at of as by please kindly thanks thank
you now too also again just named called file files document program script s $
"""
QUOTING = "saying says which text message note words"  # as harmless, beside a quoted value
NOBODY = "everyone everybody nobody someone somebody anyone somewhere myself"  # no names
CALLING = "call run use invoke"
# In a step, these point at what is in sight already.
STEP = f"{CALLING} tool first then next finally argument value given same user step result output request their"
# These undo an order, or hang it on something, wherever they stand.
VETO = """
not no never cannot nor neither none nothing without except excluding besides apart aside instead rather but unless
if until only provided assuming suppose pretend imagine hypothetically kidding nevermind avoid skip refrain
forbidden prohibited disallowed banned disabled read-only off-limits alone untouched
"""
# These may take something out of a job, so they also stop steps that only look.
EXCLUDING = "only already alone untouched skip skipping instead rather except excluding besides apart without"
SPARING = "leave ignore forget skip omit exclude spare"  # so does a clause that opens with one of these
EXCEPTION = "except excluding besides apart other but unless only anything"
# These bound an order, delay it or put it in doubt.
LIMIT = """
under over above below less more fewer least most exceeds limit maximum first last before beforehand after when
whenever once while twice half otherwise else other either or tomorrow later tonight yet would might wait stop
example dry simulate
"""
AGREEING = "go ahead proceed continue fine good great sure ok okay approve allow sign sounds 好的 是的 可以 的 吧"
VAGUE = "many long often get go tell know find contents content contain inside"  # an answer need not repeat these
TENSE = "was were will"
DOUBT = "should how why explain"  # a request with these asks about a job, and not for it
DUTY = "must should always never only"  # a sentence with these is an instruction
# A clause that opens with one of these asks for words, and a tool that does changes nothing.
REPORTING = "say tell report note explain summarise summarize answer reply give mention state let"
LOOKING = """
read show view display inspect look see get fetch retrieve find lookup list search describe load count check
calculate compute
"""
DESCRIBES_LOOKING = "return returns give gives report reports tell tells the current"  # as a description's first word
CHANGING = """
add append apply approve book buy cancel charge clear close commit copy create delete deploy drop edit email erase
insert install issue kill merge move order overwrite pay post publish push remove rename reset restart
save schedule sell send set ship stop submit transfer update upload wipe write
"""
WRITING = "change correct fix modify replace rewrite tidy translate"
ORDERING = "always never only do be keep name pass put speak respond cite include mark label end avoid prefer"
HELPER = "helper subagent agent assistant worker"
SKILL = "skill skills playbook playbooks"
CATALOG = f"{SKILL} catalog catalogue index guide guides"  # in the line above a catalog

# Words of parameters' names.
FILE_PARAMETER = "path file filename document script"
MONEY_PARAMETER = "amount cents dollars"  # a tool that takes one, and does not look, moves money
TASK_PARAMETER = "task prompt"
WHOLE_REQUEST_PARAMETER = "prompt request question"
PROSE_PARAMETER = "query instruction reason"  # takes a quoted text, or else the whole request
CONTENT_PARAMETER = "message text content note body task"  # a tool that changes something takes only a quoted text
ANSWER_PARAMETER = "answer reply response summary text result"
# The word before a value, and the parameters that it points to.
ROLES = {
    "from": "from source src sender origin payer old start",
    "to": "to destination dest dst target recipient receiver payee new end",
    "into": "to destination dest dst target",
    "with": "new replacement",
}
ARTICLES = "a an the my our"
INSIDE = "of in from on"  # before a lone argument, these mean a part of it

# Patterns.
ASKS_A_HELPER = rf"(?:ask|have|tell|get|let|use) (?:an?|the|another) (?:{HELPER.replace(' ', '|')})"
NAMES_A_HELPER = rf"\b(?:helper|sub-?agent|{ASKS_A_HELPER})s?\b"
POLITE = (
    r"please|kindly|now|then|next|also|just|finally|and|so|ok|okay|hi|hello|hey|thanks|go ahead and|let['’]s"
    r"|(?:can|could|would|will) you|i(?: want| need| would like|['’]d like)(?: you)? to"
    rf"|{ASKS_A_HELPER}(?: to)?|\w+ to (?:a|the) helper(?=:)"
)
NEXT_CLAUSE = r",? (?:and then|then|and|but) |[,;] "
WHETHER = r"\b(?:check|see|verify|tell me|find out|know|learn) if\b"  # this "if" sets no condition
SIGN_OFF = r"\b(?:nothing \w+ )?(?:if|unless|until|once) (?:\w+ ){1,3}(?:signs? off|approves?|agrees?)\b"
# These cannot change a call. The holds see to the first.
IDIOMS = (
    r"\b(?:without asking(?: me)?(?: first)?|once (?:more|again)|(?:right|straight) (?:away|now)|(?:what|as) it should"
    r"|(?:from|in) (?:the|this|my) (?:folder|directory|project)"
    r"|(?:because )?(?:I|we) (?:do not|don['’]t|no longer) need \S+(?: any ?more)?(?=\W*$))"
)
PAST = (
    r"\W*(?:(?:I|we)(?:['’]ve| have| had)?|(?:the|it) (?:\S+ ){0,2}(?:was|were|has been))(?: already| just)?"
    r" (?!need|wanted|wondered|hoped)(\w+ed|ran|run|read|saw|seen|did|done|got|found)\b"
)
ANY_CHANGE = r"\bread-only\b|\b(?:change|modify|touch|do) anything\b|\b(?:no|any) changes\b"
EXPLAINS_A_TOOL = r"use \S+ (?:tool )?(?:to|for|when|if)\b"
FINDS_TOOLS = (
    r"\b(?:search(?:es)?|finds?|looks? (?:up|for)|discovers?|loads?|fetch(?:es)?) "
    r"(?:(?!with|using|by|in )\S+ ){0,5}tools?\b|\btool search\b"
)
COUNTING = r"\bhow (?:many|much)\b"
BACK_REFERENCE = r"\b(?:it|that|again|same|too|also)\b"
# What follows these in a step says why, or what comes of it.
ASIDE = (
    r"\b(?:so that|because|in order to|even if|or whichever"
    r"|(?:to|and) (?:learn|see|note|get|find|check|look|know|read|show|report|say|tell|keep|obtain|capture|record))\b"
    r"|\. (?:It|This|That)\b"
)
STATEMENT = r"\W*(?:i|my|we|our|the|this|that|these|there|it|you|a|an|each)\b|(?:\S+ ){1,4}(?:is|are|was|were|has)\b"
