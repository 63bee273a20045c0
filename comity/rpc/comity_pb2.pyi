from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AnalyzeRequest(_message.Message):
    __slots__ = ("texts", "detectors", "thresholds", "tone_step", "sensitivity", "language")
    class ThresholdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    DETECTORS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    TONE_STEP_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    detectors: _containers.RepeatedScalarFieldContainer[str]
    thresholds: _containers.ScalarMap[str, float]
    tone_step: bool
    sensitivity: str
    language: str
    def __init__(self, texts: _Optional[_Iterable[str]] = ..., detectors: _Optional[_Iterable[str]] = ..., thresholds: _Optional[_Mapping[str, float]] = ..., tone_step: _Optional[bool] = ..., sensitivity: _Optional[str] = ..., language: _Optional[str] = ...) -> None: ...

class TextsRequest(_message.Message):
    __slots__ = ("texts", "thresholds", "sensitivity", "language")
    class ThresholdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    thresholds: _containers.ScalarMap[str, float]
    sensitivity: str
    language: str
    def __init__(self, texts: _Optional[_Iterable[str]] = ..., thresholds: _Optional[_Mapping[str, float]] = ..., sensitivity: _Optional[str] = ..., language: _Optional[str] = ...) -> None: ...

class AnalyzeResponse(_message.Message):
    __slots__ = ("results", "models")
    class ModelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[TextResult]
    models: _containers.ScalarMap[str, str]
    def __init__(self, results: _Optional[_Iterable[_Union[TextResult, _Mapping]]] = ..., models: _Optional[_Mapping[str, str]] = ...) -> None: ...

class TextResult(_message.Message):
    __slots__ = ("tone", "incivility", "toxicity", "discrimination", "usefulness", "warnings", "insult", "threat", "profanity", "identity_attack", "sexual", "severe_toxicity", "civility_given_tone", "language", "assessed", "flagged", "severity", "quoted_spans")
    TONE_FIELD_NUMBER: _ClassVar[int]
    INCIVILITY_FIELD_NUMBER: _ClassVar[int]
    TOXICITY_FIELD_NUMBER: _ClassVar[int]
    DISCRIMINATION_FIELD_NUMBER: _ClassVar[int]
    USEFULNESS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    INSULT_FIELD_NUMBER: _ClassVar[int]
    THREAT_FIELD_NUMBER: _ClassVar[int]
    PROFANITY_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_ATTACK_FIELD_NUMBER: _ClassVar[int]
    SEXUAL_FIELD_NUMBER: _ClassVar[int]
    SEVERE_TOXICITY_FIELD_NUMBER: _ClassVar[int]
    CIVILITY_GIVEN_TONE_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    ASSESSED_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    QUOTED_SPANS_FIELD_NUMBER: _ClassVar[int]
    tone: Verdict
    incivility: IncivilityVerdict
    toxicity: ToxicityVerdict
    discrimination: Verdict
    usefulness: Verdict
    warnings: _containers.RepeatedScalarFieldContainer[str]
    insult: Verdict
    threat: Verdict
    profanity: Verdict
    identity_attack: Verdict
    sexual: Verdict
    severe_toxicity: Verdict
    civility_given_tone: Verdict
    language: str
    assessed: bool
    flagged: bool
    severity: float
    quoted_spans: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, tone: _Optional[_Union[Verdict, _Mapping]] = ..., incivility: _Optional[_Union[IncivilityVerdict, _Mapping]] = ..., toxicity: _Optional[_Union[ToxicityVerdict, _Mapping]] = ..., discrimination: _Optional[_Union[Verdict, _Mapping]] = ..., usefulness: _Optional[_Union[Verdict, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ..., insult: _Optional[_Union[Verdict, _Mapping]] = ..., threat: _Optional[_Union[Verdict, _Mapping]] = ..., profanity: _Optional[_Union[Verdict, _Mapping]] = ..., identity_attack: _Optional[_Union[Verdict, _Mapping]] = ..., sexual: _Optional[_Union[Verdict, _Mapping]] = ..., severe_toxicity: _Optional[_Union[Verdict, _Mapping]] = ..., civility_given_tone: _Optional[_Union[Verdict, _Mapping]] = ..., language: _Optional[str] = ..., assessed: _Optional[bool] = ..., flagged: _Optional[bool] = ..., severity: _Optional[float] = ..., quoted_spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ("label", "score")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    label: str
    score: float
    def __init__(self, label: _Optional[str] = ..., score: _Optional[float] = ...) -> None: ...

class IncivilityVerdict(_message.Message):
    __slots__ = ("label", "score", "sentences", "kind")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SENTENCES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    label: str
    score: float
    sentences: _containers.RepeatedCompositeFieldContainer[Sentence]
    kind: str
    def __init__(self, label: _Optional[str] = ..., score: _Optional[float] = ..., sentences: _Optional[_Iterable[_Union[Sentence, _Mapping]]] = ..., kind: _Optional[str] = ...) -> None: ...

class Sentence(_message.Message):
    __slots__ = ("start", "end", "label", "score", "kind")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    start: int
    end: int
    label: str
    score: float
    kind: str
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., label: _Optional[str] = ..., score: _Optional[float] = ..., kind: _Optional[str] = ...) -> None: ...

class ToxicityVerdict(_message.Message):
    __slots__ = ("label", "score", "spans")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    label: str
    score: float
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, label: _Optional[str] = ..., score: _Optional[float] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class Span(_message.Message):
    __slots__ = ("start", "end")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    start: int
    end: int
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class BotsRequest(_message.Message):
    __slots__ = ("accounts", "explain", "use_login", "min_events", "min_confidence", "max_queries")
    ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    USE_LOGIN_FIELD_NUMBER: _ClassVar[int]
    MIN_EVENTS_FIELD_NUMBER: _ClassVar[int]
    MIN_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    MAX_QUERIES_FIELD_NUMBER: _ClassVar[int]
    accounts: _containers.RepeatedCompositeFieldContainer[Account]
    explain: bool
    use_login: bool
    min_events: int
    min_confidence: float
    max_queries: int
    def __init__(self, accounts: _Optional[_Iterable[_Union[Account, _Mapping]]] = ..., explain: _Optional[bool] = ..., use_login: _Optional[bool] = ..., min_events: _Optional[int] = ..., min_confidence: _Optional[float] = ..., max_queries: _Optional[int] = ...) -> None: ...

class Account(_message.Message):
    __slots__ = ("login", "events", "features")
    LOGIN_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    login: str
    events: _struct_pb2.ListValue
    features: _struct_pb2.Struct
    def __init__(self, login: _Optional[str] = ..., events: _Optional[_Union[_struct_pb2.ListValue, _Mapping]] = ..., features: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class BotsResponse(_message.Message):
    __slots__ = ("results", "models")
    class ModelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[AccountResult]
    models: _containers.ScalarMap[str, str]
    def __init__(self, results: _Optional[_Iterable[_Union[AccountResult, _Mapping]]] = ..., models: _Optional[_Mapping[str, str]] = ...) -> None: ...

class AccountResult(_message.Message):
    __slots__ = ("login", "type", "confidence", "score", "events", "activities", "features", "error")
    class ActivitiesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    LOGIN_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    ACTIVITIES_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    login: str
    type: str
    confidence: float
    score: float
    events: int
    activities: _containers.ScalarMap[str, int]
    features: _struct_pb2.Struct
    error: AccountError
    def __init__(self, login: _Optional[str] = ..., type: _Optional[str] = ..., confidence: _Optional[float] = ..., score: _Optional[float] = ..., events: _Optional[int] = ..., activities: _Optional[_Mapping[str, int]] = ..., features: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., error: _Optional[_Union[AccountError, _Mapping]] = ...) -> None: ...

class AccountError(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class ThreadsRequest(_message.Message):
    __slots__ = ("threads", "bots", "thresholds", "sensitivity", "language")
    class ThresholdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    THREADS_FIELD_NUMBER: _ClassVar[int]
    BOTS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    threads: _containers.RepeatedCompositeFieldContainer[Thread]
    bots: _containers.RepeatedScalarFieldContainer[str]
    thresholds: _containers.ScalarMap[str, float]
    sensitivity: str
    language: str
    def __init__(self, threads: _Optional[_Iterable[_Union[Thread, _Mapping]]] = ..., bots: _Optional[_Iterable[str]] = ..., thresholds: _Optional[_Mapping[str, float]] = ..., sensitivity: _Optional[str] = ..., language: _Optional[str] = ...) -> None: ...

class Thread(_message.Message):
    __slots__ = ("id", "author", "messages", "title")
    ID_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    id: str
    author: str
    messages: _containers.RepeatedCompositeFieldContainer[Message]
    title: str
    def __init__(self, id: _Optional[str] = ..., author: _Optional[str] = ..., messages: _Optional[_Iterable[_Union[Message, _Mapping]]] = ..., title: _Optional[str] = ...) -> None: ...

class Message(_message.Message):
    __slots__ = ("author", "text", "created_at", "bot")
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    BOT_FIELD_NUMBER: _ClassVar[int]
    author: str
    text: str
    created_at: str
    bot: bool
    def __init__(self, author: _Optional[str] = ..., text: _Optional[str] = ..., created_at: _Optional[str] = ..., bot: _Optional[bool] = ...) -> None: ...

class ThreadsResponse(_message.Message):
    __slots__ = ("results", "models")
    class ModelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[ThreadResult]
    models: _containers.ScalarMap[str, str]
    def __init__(self, results: _Optional[_Iterable[_Union[ThreadResult, _Mapping]]] = ..., models: _Optional[_Mapping[str, str]] = ...) -> None: ...

class ThreadResult(_message.Message):
    __slots__ = ("id", "constructive", "inclusive", "escalation", "roles", "first_flagged", "messages", "warnings", "assessed", "flagged", "severity", "title")
    ID_FIELD_NUMBER: _ClassVar[int]
    CONSTRUCTIVE_FIELD_NUMBER: _ClassVar[int]
    INCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    ESCALATION_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    FIRST_FLAGGED_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    ASSESSED_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    id: str
    constructive: ThreadVerdict
    inclusive: ThreadVerdict
    escalation: ThreadVerdict
    roles: Roles
    first_flagged: int
    messages: _containers.RepeatedCompositeFieldContainer[MessageResult]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    assessed: bool
    flagged: bool
    severity: float
    title: MessageResult
    def __init__(self, id: _Optional[str] = ..., constructive: _Optional[_Union[ThreadVerdict, _Mapping]] = ..., inclusive: _Optional[_Union[ThreadVerdict, _Mapping]] = ..., escalation: _Optional[_Union[ThreadVerdict, _Mapping]] = ..., roles: _Optional[_Union[Roles, _Mapping]] = ..., first_flagged: _Optional[int] = ..., messages: _Optional[_Iterable[_Union[MessageResult, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., assessed: _Optional[bool] = ..., flagged: _Optional[bool] = ..., severity: _Optional[float] = ..., title: _Optional[_Union[MessageResult, _Mapping]] = ...) -> None: ...

class ThreadVerdict(_message.Message):
    __slots__ = ("label", "score", "baseline", "source")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    label: str
    score: float
    baseline: float
    source: str
    def __init__(self, label: _Optional[str] = ..., score: _Optional[float] = ..., baseline: _Optional[float] = ..., source: _Optional[str] = ...) -> None: ...

class Roles(_message.Message):
    __slots__ = ("author", "reviewer")
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    REVIEWER_FIELD_NUMBER: _ClassVar[int]
    author: RoleSummary
    reviewer: RoleSummary
    def __init__(self, author: _Optional[_Union[RoleSummary, _Mapping]] = ..., reviewer: _Optional[_Union[RoleSummary, _Mapping]] = ...) -> None: ...

class RoleSummary(_message.Message):
    __slots__ = ("messages", "flagged", "uncivil", "toxic", "discriminatory", "useful", "contribution")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    UNCIVIL_FIELD_NUMBER: _ClassVar[int]
    TOXIC_FIELD_NUMBER: _ClassVar[int]
    DISCRIMINATORY_FIELD_NUMBER: _ClassVar[int]
    USEFUL_FIELD_NUMBER: _ClassVar[int]
    CONTRIBUTION_FIELD_NUMBER: _ClassVar[int]
    messages: int
    flagged: int
    uncivil: int
    toxic: int
    discriminatory: int
    useful: int
    contribution: Contribution
    def __init__(self, messages: _Optional[int] = ..., flagged: _Optional[int] = ..., uncivil: _Optional[int] = ..., toxic: _Optional[int] = ..., discriminatory: _Optional[int] = ..., useful: _Optional[int] = ..., contribution: _Optional[_Union[Contribution, _Mapping]] = ...) -> None: ...

class MessageResult(_message.Message):
    __slots__ = ("role", "position", "bot", "analysis", "contribution")
    ROLE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    BOT_FIELD_NUMBER: _ClassVar[int]
    ANALYSIS_FIELD_NUMBER: _ClassVar[int]
    CONTRIBUTION_FIELD_NUMBER: _ClassVar[int]
    role: str
    position: int
    bot: bool
    analysis: TextResult
    contribution: Contribution
    def __init__(self, role: _Optional[str] = ..., position: _Optional[int] = ..., bot: _Optional[bool] = ..., analysis: _Optional[_Union[TextResult, _Mapping]] = ..., contribution: _Optional[_Union[Contribution, _Mapping]] = ...) -> None: ...

class Contribution(_message.Message):
    __slots__ = ("constructive", "inclusive", "escalation")
    CONSTRUCTIVE_FIELD_NUMBER: _ClassVar[int]
    INCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    ESCALATION_FIELD_NUMBER: _ClassVar[int]
    constructive: float
    inclusive: float
    escalation: float
    def __init__(self, constructive: _Optional[float] = ..., inclusive: _Optional[float] = ..., escalation: _Optional[float] = ...) -> None: ...

class ModelsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ModelsResponse(_message.Message):
    __slots__ = ("models",)
    class ModelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: ServedModel
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[ServedModel, _Mapping]] = ...) -> None: ...
    MODELS_FIELD_NUMBER: _ClassVar[int]
    models: _containers.MessageMap[str, ServedModel]
    def __init__(self, models: _Optional[_Mapping[str, ServedModel]] = ...) -> None: ...

class ServedModel(_message.Message):
    __slots__ = ("version", "device", "thresholds", "sensitivities", "languages")
    class ThresholdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class SensitivitiesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Thresholds
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Thresholds, _Mapping]] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITIES_FIELD_NUMBER: _ClassVar[int]
    LANGUAGES_FIELD_NUMBER: _ClassVar[int]
    version: str
    device: str
    thresholds: _containers.ScalarMap[str, float]
    sensitivities: _containers.MessageMap[str, Thresholds]
    languages: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, version: _Optional[str] = ..., device: _Optional[str] = ..., thresholds: _Optional[_Mapping[str, float]] = ..., sensitivities: _Optional[_Mapping[str, Thresholds]] = ..., languages: _Optional[_Iterable[str]] = ...) -> None: ...

class Thresholds(_message.Message):
    __slots__ = ("thresholds",)
    class ThresholdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    thresholds: _containers.ScalarMap[str, float]
    def __init__(self, thresholds: _Optional[_Mapping[str, float]] = ...) -> None: ...
