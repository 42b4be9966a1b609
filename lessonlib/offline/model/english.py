"""The English that the offline model knows: word lists, parted by white space, and patterns, blind to letter case."""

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
PHRASES = {r"\bget rid of\b": "delete", r"\b(?:have|take) a look at\b": "read", r"\bmake sure\b": "check"}
ENDINGS = {"ies": "y", "ied": "y", "ing": "", "ed": "", "ly": "", "ss": "ss", "s": ""}  # and what is left of each

# Words that cannot change what a call means.
HARMLESS = """
a an the this that its it my our your me us for with and to from into on in at of as by please pls plz kindly thanks
thank cheers you now today too also again just named called number file files document program script s $ both
together new quick quickly short brief simple immediately asap urgently permanently completely carefully
"""
QUOTING = "saying says which text message note word words line containing reading"  # as harmless, beside a quoted value
NOBODY = "everyone everybody nobody someone somebody anyone somewhere myself"  # no names
DETERMINERS = "a an the my our your this that"
# Between "the" and a name, these do not describe it: they pick a part of it, or something else.
POINTING = """
line lines word words row rows text string phrase entry entries reference mention name import link section heading
beside near behind inside within around next from matching containing holding preceding following resembling
"""
CALLING = "call run use invoke"
LIGHT = "make do give issue process perform open raise file start arrange"  # "make a transfer" says "transfer"
# In a step, these point at what is in sight already.
STEP = f"{CALLING} tool first then next finally argument value given same user step result output request their"

# These undo an order, or hang it on something.
NEGATIVE = "not no never cannot nor neither none nothing"
VETO = f"""
{NEGATIVE} without except excluding besides apart aside instead rather but unless if until only provided assuming
suppose pretend imagine hypothetically kidding nevermind avoid skip refrain forbidden prohibited disallowed banned
disabled read-only off-limits alone untouched minus
"""
# These may take something out of a job, so they also stop steps that only look.
EXCLUDING = "only already alone untouched skip skipping instead rather except excluding besides apart without minus"
SPARING = "leave ignore forget skip omit exclude spare"  # so does a clause that opens with one of these
CALLING_OFF = "stop cancel abort postpone delay defer pause hold halt drop scrap"  # unless that is the job
GOING_ON = "go begin continue resume finish repeat redo retry double"
LEAVING = f"{SPARING} keep"  # such a clause asks for no call
EXCEPTION = "except excluding besides apart other but unless only anything"
LATER = """
tomorrow later tonight midnight noon monday tuesday wednesday thursday friday saturday sunday daily weekly monthly
hourly
"""
# With a veto, these stop a step that is not known to change anything.
UNSURE = f"{LATER} twice how should explain"
# These bound an order, delay it or put it in doubt.
LIMIT = f"""
{LATER} twice under over above below less more fewer least most exceeds limit maximum first last before beforehand after
when whenever once while half otherwise else other either or yet would might wait stop example dry simulate
"""
MEASURES = """
each every two three four five six seven eight nine ten second minute hour day week month year cent euro pound percent
"""
AGREEING = "go ahead proceed continue fine good great sure ok okay approve allow sign sounds"
VAGUE = "many long often get go tell know find contents content contain inside"  # an answer need not repeat these
OUTCOME = "result output outcome happen print finish goes went difference answer back"  # what any call reports
# Any verdict covers these.
JOB = "test try correct still really fine ok okay look produce everything code work give skill differ"
TENSE = "was were will"
DOUBT = "should how why explain"  # a request with these asks about a job, and not for it
DUTY = "must should always never only"  # a sentence with these is an instruction

# A clause that opens with one of these asks for words, and a tool that does changes nothing.
REPORTING = "say tell report note explain summarise summarize answer reply give mention state let"
LOOKING = """
read show view display inspect look see get fetch retrieve find lookup list search describe load count check
calculate compute
"""
SEEING = "read get list search describe load summarise"  # any of these asks for any other
JUDGING = "check"  # it only looks, but what comes after it may depend on it
DESCRIBES_LOOKING = "return returns give gives report reports tell tells the current"  # as a description's first word
CHANGING = """
add append apply approve book buy cancel charge clear close commit copy create delete deploy drop edit email erase
insert install issue kill merge move order overwrite pay post publish push remove rename reset restart
save schedule sell send set ship stop submit transfer update upload wipe write
"""
WRITING = "change correct fix modify replace rewrite tidy translate"
DOING = "make apologise apologize notify inform"  # no look can do these either
ORDERING = "always never only do be keep name pass put speak respond cite include mark label end avoid prefer"
HELPER = "helper subagent agent assistant worker"
SKILL = "skill skills playbook playbooks"
CATALOG = f"{SKILL} catalog catalogue index guide guides"  # in the line above a catalog

# Words of parameters' names.
FILE_PARAMETER = "path file filename document script"
MONEY_PARAMETER = "amount cents dollars"  # a tool that takes one, and does not look, moves money
ADDRESS_PARAMETER = "email address"
TASK_PARAMETER = "task prompt"
WHOLE_REQUEST_PARAMETER = "prompt request question"
PROSE_PARAMETER = "query instruction reason"  # takes a quoted text, or else the whole request
CONTENT_PARAMETER = "message text content note body task"  # a tool that changes something takes only a quoted text
ANSWER_PARAMETER = "answer reply response summary text result"
UNITS = {"amount": "dollar dollars usd"}  # what a parameter of that name counts in
# The word before a value, and the parameters that it points to.
ROLES = {
    "from": "from source src sender origin payer old start",
    "to": "to destination dest dst target recipient receiver payee new end",
    "into": "to destination dest dst target",
    "with": "new replacement",
}
ARTICLES = "a an the my our"
INSIDE = "of in from on"  # before a lone argument, these mean a part of it

# Courtesy.
ASKS_A_HELPER = rf"(?:ask|have|tell|get|let|use) (?:an?|the|another) (?:{HELPER.replace(' ', '|')})"
NAMES_A_HELPER = rf"\b(?:helper|sub-?agent|{ASKS_A_HELPER})s?\b"
UNAIDED = r"\b(?:yourself|on your own|solo|personally)\b"
GREETING = r"(?:hello|hi|hey)(?: there)?|good (?:morning|afternoon|evening)|thanks|thank you"
THANKING = "thank"
POLITE = (
    rf"{GREETING}|please|pls|kindly|now|then|next(?! \w+day| week)|also|just|finally|and|so|ok|okay|yes|(?:right"
    rf"|great|good|cool|perfect|no problem|no worries)(?=[,.!])"
    r"|go ahead(?: and)?|go on|let['’]s|(?:can|could|would|will) you(?: mind| possibly| be able to)?|i(?: want| need"
    r"| would like|['’]d like)(?: you)? to|you (?:can|may)(?!['’]t| not| never)|help me(?: to)?|(?:(?:it['’]s "
    r"|it is )?time|feel free|be sure|remember|(?:do not|don['’]t) (?:forget|hesitate)|try) to|try(?= \w+ing)"
    r"|sorry(?: to \w+ you)?(?:,? but)?|(?:quick |one more )?(?:favou?r|thing|task|job|todo|urgent|clean ?up)(?=:)"
    rf"|do me a favou?r|quickly|simply|{ASKS_A_HELPER}(?: to)?|\w+ to (?:a|the) helper(?=:)"
)
# These cannot change a call. The holds see to the first.
IDIOMS = (
    r"\b(?:without asking(?: me)?(?: first)?|once (?:more|again)|once(?=\W*$)|one (?:more|last) time|or not|(?:right"
    r"|straight) (?:away|now)|at once|as soon as (?:possible|you can)|(?:what|as) it should|no (?:rush|hurry)"
    r"|(?:from|in) (?:the |this |my )?(?:folder|directory|project|disk)(?=\W*$|,)|for good|over(?= to)"
    r"|under(?= the name)|(?:if|when|whenever) (?:possible|you (?:can|could|would|like|(?:do not|don['’]t) mind"
    r"|(?:get|have) (?:a \w+|time)))(?=\W*$|,)|(?:when|once) (?:it|you)(?:['’]s|['’]re| is| are) (?:done|finished)"
    r"|nothing (?:else|more)(?=\W*$)|(?:many )?thank(?:s| you)(?: a lot| so much| very much| in advance)|before (?:I"
    r"|we) (?:commit|go|leave|submit)|without (?:changing|editing|modifying) [\w.]*\w(?=\W*$))\b"
)

# Clauses.
JOINT = r",? (?:and then|then|and|but|so|because|since|as) |[,;:] | [-–] | ?— ?| \("
JOINS_A_REASON = r"[,;:(–—-]|so|because|since|as"
BECAUSE = r"(?:because|so that|(?-i:which) (?:is|was|has|I|we))\b"
SEQUENCE = r"\bthen\b"
OPENS_AN_ORDER = r"^(?:only (?!if|when|after|once)|first,? )"
SUBJECT = r"(?:i|we|you|he|she|they|it|there|nobody|nothing|something|everything|someone|everyone)"
FINITE = (
    r"(?:(?:is|are|was|were|has|have|had|does|did|wo|ca|could)(?:n['’]t)?|will|can|cannot|must|should|never|owes"
    r"|needs|reads|goes|stops|gets|lives|costs|uses|prints|crashes|hangs|wants|keeps|seems|looks|works|fails|says"
    r"|said|takes|came|went|broke|got|left|[a-z]{2,20}[^e\W]ed)"
)
STATEMENT = (
    rf"\W*(?:{SUBJECT}(?:['’]\w+| \w)|that['’]s|(?:last time|yesterday|earlier|sorry),? {SUBJECT}\b"
    rf"|(?:(?:the|my|our|your|his|her|their|this|that|these|those|an?|each|one|some) (?:[^\s,]+ ){{1,4}}"
    r"|(?!if|when|once|unless|what|who)[^\s,]+ (?!\w+ed\b))"
    rf"{FINITE}\b)"
)
DESCRIBING = r"^\W*(?:i|my|we|our|the|this|that|these|there|it|you|a|an|each)\b|^(?:\S+ ){1,4}(?:is|are|was|were|has)\b"
QUESTION = (
    rf"[?？]|^\W*(?:(?:{GREETING})\W+)?"
    r"((?:what|who|when|where|how)s?|which|why|is|are|does|tell me|explain|describe|remind me)\b"
)
ASKS_YOU = r"\byou\b"
ASKING = r"\b(what|which|whether|how|tell me|remind me)\b"
ASKS_OF_THE_PAST = r"^(did|was|were|has|why)\b"
WANTING = r"^\W*(?:i|we)(?: want| need| would like|['’]d like| wonder)\b"
TAKES_ANY_FORM = rf"{WANTING}|\b(?:you mind|try) \w+ing\b"  # as in "I need it deleted"
INFLECTED = r"(ed|ing|[^s]s)$"
SOMETHING_NEW = r"^\w+ an? "
# A statement with one of these may be an order.
WISH = (
    r"\b(?:wants?|needs?|please|would|could|can|may|will|must|should|shall|ought|gone|you|yours?|to|better|wish|hope"
    r"|expect|broken|wrong|stuck|fail\w*|down|mess|empty|full|late|too|time|due|ready|requires?|required"
    r"|waiting|next)\b|['’](?:d|ll)\b"
)
PAST = (
    r"\W*(?:(?:I|we)(?:['’]ve| have| had)?|(?:the|it) (?:\S+ ){0,2}(?:was|were|has been))(?: already| just)?"
    r" (?!need|wanted|wondered|hoped)(\w+ed|ran|run|read|saw|seen|did|done|got|found|(?<=already )\w+)\b"
)
# What follows these in an order says why, or what comes of it.
ASIDE = (
    r"\b(?:so that|because|in order to|even if|or whichever|as an? (?:\w+ )?(?:gesture|favou?r|courtesy|precaution"
    r"|gift)|(?:to|and) (?:learn|see|note|get|find|check|look|know|read|show|report|say|tell|keep|obtain|capture"
    r"|record)|to (?:free|save|make|test|clean|tidy|clear|fix|cover|settle)(?= )"
    r"|for(?=(?-i:(?: [a-z]+){1,3})\W*$))\b|\. (?:It|This|That)\b"
)
# A remark with one of these may take back any order.
RETRACTING = (
    r"\b(?:kidding|joking|joke|(?:my|never) mind|meant?|actually|wait|second thoughts?|drill|example|commands?"
    r"|instructions?|sentence|phrase|following|(?:this|that)$|pretend\w*|hypothetical\w*|(?:that|it) back|forbidden"
    r"|prohibited|banned|off-limits|(?:not|n['’]t) (?:allowed|permitted)|no need|rather|instead|not (?:to )?be \w+ed"
    r"|(?:must|should|may|you(?: \w+)?) (?:not|never)|unless|only (?:if|when|after|once)|if|not (?:want"
    r"|need) (?:that|this|you|to|(?:\S+ ){1,3}\w+ed)|(?:said|says|wrote|typed|reads|told \w+)(?=\W*$))\b|^(?:that"
    r"|this)(?: s| is| was| would)\b(?! urgent| important)"
)
# And one with these may bind a change.
BINDING = (
    rf"\b(?:must|should|shall|(?:will|ll)(?! not| never)|not sure|not (?:\w+ )?(?:agree|sign|confirm|decid)\w*"
    rf"|the one (?:that|which|on|in)|unsure|preserve|want to keep|but|though|however|except|until|still need\w*"
    rf"|keep it|kept|stays?|first|beforehand|approv\w+|(?:needs?|ha(?:s|ve)) to|wrong (?:file|one|amount)|at (?:\d\w*"
    rf"|six|seven|eight|nine|ten)|cents|euros|pounds|percent|{'|'.join(LATER.split())})\b"
)
INDIFFERENT = r"(?:not|n['’]t) (care|matter|interested)\b"
HYPOTHETICAL = r"^\W*(?:what|how|which)\b(?: \w+)? (would) you\b"
MANNER = r"\b(?!exactly|correctly|properly|thoroughly|actually|really)[a-z]{3,}(?:al|ic|ive|ent|ous)ly\b"
WHETHER = (
    r"\b(?:check|see|verify|tell(?: me)?|find out|know|learn|sure|wonder|determine) if\b"  # this "if" sets no condition
)
SIGN_OFF = r"\b(?:nothing \w+ )?(?:if|unless|until|once) (?:\w+ ){1,3}(?:signs? off|approves?|agrees?)\b"
DONE_ALREADY = r"\balready (?:been )?(\w+)"
FOR_SOMETHING = r"^for\b"
BACK_REFERENCE = r"\b(?:it|that|again|same|too|also)\b"
SAME_THING = r"\b(?:it|that|this|them|copy|backup)\b"
LONE_PRONOUN = r"(?<=\w )it(?=(?: to me| for me|,? please)?\W*$)"
JUST = r"\bjust\b"
FOLLOW_UP = (
    r"^\W*(and|now|also|next|what about|how about)\b"
    r"|\b(again|too|the same|once more|another|retry|go ahead|go on|continue)\b"
)

# Holds, and the answers to an ask.
NEGATION = r"\b(?<!\bI )(?:never|do not|don['’]t|(?:must|should|may) not|(?:must|should)n['’]t|cannot|no need to)\b"
FILLER = r"(?:(?:ever|you|we|i|call|calling|use|using|try to|be|the|any|a|\w+,|\w+,? or) ){0,8}"
FORBID = rf"{NEGATION} (?!forget to|hesitate)({FILLER}[\w-]+)"
LIFT = (
    rf"\bignore\b|{NEGATION} (?:need to |have to |stop to )?ask\b|\bskip asking\b"
    r"|^(?:from now on,? you may|you may now|you are now allowed to) (?!not|never|no )"
)
KEEPS_A_HOLD = rf"{NEGATION} ignore"
UNASKED = r"\bwithout asking\b"
ASK = (
    r"\b(?:ask|check with|confirm with|(?:get|wait for) \w+ (?:permission|approval))"
    rf"\b.{{0,200}}?\bbefore ({FILLER}[\w`-]+)|\bbefore ({FILLER}[\w`-]+).{{0,200}}\bask\b"
)
UNLESS_ASKED = (
    r"\b(?:without (?:first )?(?:asking|approval|permission)|(?:unless|until) .{0,200}(?:approv|agree|say|sign))"
)
# These two name no verb, so they are about every tool that changes something.
ASK_FIRST = r"^(?:but )?(?:please |always )?(?:(?:ask(?: me)?|check with me) first|first,? ask me)\W*$"
NO_ASKING = (
    r"\bask(?:ing)?(?: me| us| the user| anyone)?(?: first| again| for (?:\w+ )?(?:permission|approval|confirmation))?"
    r"(?: again| before (?:you )?(?:do|doing|act|acting)(?: anything)?)?\W*$"
)
HOST_ASKS = r"\b(?:host|harness)\b.{0,200}\bapprov"
YES = r"^\W*(yes|y|yeah|yep|ok|okay|sure|go ahead|go on|do it|please do|approved?|allow(ed)?|proceed)\b"
NO = r"^\W*(no|n|nope|stop|don't|do not|deny|denied|cancel)\b"
NOT_YET = r"\bnot (now|yet)\b"
DENIAL = r"\b(denied|not allowed|not permitted|cancelled|the user (declined|rejected))\b"
ANY_CHANGE = r"\bread-only\b|\b(?:change|edit|modify|touch|do) anything\b|\b(?:no|any) changes\b"

# Steps and tools.
ROSTER = r"(?m)^(?=.*\bavailable\b).*\bagent(?:s| types)\b.*:\n+(?:- [\w:-]+: .*\n?)+"  # it describes other agents
CALLS_NOTHING = r"^\W*(compare|ask|never|do not|don['’]t)\b"
COMPARES = r"^compare\b"
CALLS_BY_NAME = r"^(?:call|invoke) `([\w-]+)"
EXPLAINS_A_TOOL = r"^use \S+ (?:tool )?(?:to|for|when|if)\b"
SETTING = r"^(?:when|if|before|after|for|in|at)\b[^,]*, "
FINDS_TOOLS = (
    r"\b(?:search(?:es)?|finds?|looks? (?:up|for)|discovers?|loads?|fetch(?:es)?) "
    r"(?:(?!with|using|by|in )\S+ ){0,5}tools?\b|\btool search\b"
)

# Answers.
OPENING = (
    r"(?<!not )(?<!n't )(?<!never )\b(?:(?:begin|start|prefix) \w+ (?:answer|repl(?:y|ie))s?"
    r"|(?:answer|repl(?:y|ie))s? must (?:begin|start)) with:? +"
    r"""(?:the \w+ )?(?:["“`'](.{1,200}?)["”`']|((?-i:[A-Z])[^.\n]{0,200}|\S{1,200}?)\.?(?m:$))"""
)
DICTATION = r"\b(?:reply|answer|respond|say)(?: with)? exactly:? +[\"“]?(.+?)[\"”]?(?m:$)"
JUDGEMENT = r"\b(compare|match(es)?|the same|equal|correct|whether)\b"
COUNTING = r"\bhow (?:many|much)\b"
TO_REMEMBER = r"^\W*(?:call me (?-i:[A-Z])\w+\W*$|(?:remember|note)\b(?! to| down))"
ABOUT_THE_USER = r"\b(?:I|my)\b"
ASKS_WHAT = r"^\W*(?:what|which|who|why|where|how)\b"
ABOUT_A_SKILL = (
    r"^\W*(?:what (?:does|is)|describe|explain|tell me about) (?:the )?`?(\S+?)`?(?: skill)?(?: do| for)?\W*$"
)
INVENTORY = (
    r"\b(?:what|which|list|show|name|any|many)\b(?: \w+){0,4} (skills?|tools?)\b(?: (?:and|or) (skills|tools))?"
    r"(?: (?:do|can|are|have|you|got|use|know|there|available|loaded|installed|access|to|see|me|at|your|disposal))*\W*$"
    r"|\bwhat (?:else )?can you do\W*$"
)
