SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.actions (
    flag_id bigint NOT NULL,
    action text NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    detail text,
    moderator text,
    error text
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.changes (
    subject text NOT NULL,
    action text NOT NULL,
    name text NOT NULL,
    ours boolean NOT NULL
);
CREATE TABLE public.decisions (
    id bigint NOT NULL,
    flag_id bigint NOT NULL,
    revision integer NOT NULL,
    decision text NOT NULL,
    detectors json NOT NULL,
    moderator text NOT NULL,
    decided_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.decisions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.decisions_id_seq OWNED BY public.decisions.id;
CREATE TABLE public.deliveries (
    id text NOT NULL,
    seen_at timestamp without time zone NOT NULL
);
CREATE TABLE public.flags (
    id bigint NOT NULL,
    post_key text NOT NULL,
    thread_key text NOT NULL,
    repository_key text,
    opens_thread boolean NOT NULL,
    repository text,
    author text,
    author_digest text,
    source json NOT NULL,
    origin text NOT NULL,
    status text NOT NULL,
    decision text,
    edited boolean DEFAULT false NOT NULL,
    revision integer NOT NULL,
    severity double precision DEFAULT '3'::double precision NOT NULL,
    score double precision NOT NULL,
    text_stored_at timestamp without time zone,
    quoted_abuse boolean DEFAULT false NOT NULL,
    scanned boolean DEFAULT false NOT NULL,
    silent boolean DEFAULT false NOT NULL,
    created_at timestamp without time zone NOT NULL,
    results json NOT NULL,
    texts json,
    current_texts json
);
CREATE SEQUENCE public.flags_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.flags_id_seq OWNED BY public.flags.id;
CREATE TABLE public.former_ranks (
    id bigint NOT NULL,
    flag_id bigint NOT NULL,
    severity double precision NOT NULL,
    score double precision NOT NULL
);
CREATE SEQUENCE public.former_ranks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.former_ranks_id_seq OWNED BY public.former_ranks.id;
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    author text,
    payload json NOT NULL,
    attempts integer NOT NULL,
    lease text,
    due_at timestamp without time zone NOT NULL,
    error text,
    created_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;
CREATE TABLE public.post_counts (
    day date NOT NULL,
    repository text NOT NULL,
    posts bigint NOT NULL,
    not_assessed bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.posts (
    post_key text NOT NULL,
    written_at timestamp without time zone,
    edit json,
    author_digest text,
    deleted boolean NOT NULL,
    seen_at timestamp without time zone NOT NULL
);
CREATE TABLE public.repositories (
    platform text NOT NULL,
    name text NOT NULL,
    id bigint,
    host text,
    visibility text
);
CREATE TABLE public.scores (
    flag_id bigint NOT NULL,
    detector text NOT NULL,
    model text,
    score double precision,
    flagged boolean NOT NULL,
    confirmed boolean
);
ALTER TABLE ONLY public.decisions ALTER COLUMN id SET DEFAULT nextval('public.decisions_id_seq'::regclass);
ALTER TABLE ONLY public.flags ALTER COLUMN id SET DEFAULT nextval('public.flags_id_seq'::regclass);
ALTER TABLE ONLY public.former_ranks ALTER COLUMN id SET DEFAULT nextval('public.former_ranks_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
INSERT INTO public.actions VALUES (3, 'reply', 'reminder', 'pending', 'Please keep this discussion respectful, and about the work rather than the people.', 'ana', NULL);
INSERT INTO public.actions VALUES (3, 'hide', '', 'pending', 'abuse', 'ana', NULL);
INSERT INTO public.actions VALUES (3, 'lock', '', 'pending', 'abuse', 'ana', NULL);
INSERT INTO public.alembic_version VALUES ('comity_2');
INSERT INTO public.decisions VALUES (1, 3, 1, 'dismiss', '{"incivility": false, "toxicity": false}', 'ana', '2026-12-31 08:03:34.435614');
INSERT INTO public.decisions VALUES (2, 3, 2, 'undo', '{}', 'ana', '2026-12-31 08:03:34.448853');
INSERT INTO public.decisions VALUES (3, 4, 1, 'dismiss', '{"incivility": false, "toxicity": false}', 'ana', '2026-12-31 08:03:34.465396');
INSERT INTO public.decisions VALUES (4, 5, 1, 'confirm', '{"incivility": true, "toxicity": true}', 'ana', '2026-12-31 08:03:34.479373');
INSERT INTO public.decisions VALUES (5, 3, 3, 'confirm', '{"incivility": true, "toxicity": true}', 'ana', '2026-12-31 08:03:34.509397');
INSERT INTO public.decisions VALUES (6, 7, 1, 'confirm', '{"incivility": true}', 'ana', '2026-12-31 08:03:34.555947');
INSERT INTO public.decisions VALUES (7, 8, 1, 'dismiss', '{"insult": false}', 'perspective', '2026-12-31 08:03:34.568294');
INSERT INTO public.deliveries VALUES ('verdict_new_0', '2026-12-31 08:03:34.202673');
INSERT INTO public.deliveries VALUES ('verdict_new_1', '2026-12-31 08:03:34.26979');
INSERT INTO public.deliveries VALUES ('verdict_new_2', '2026-12-31 08:03:34.297358');
INSERT INTO public.deliveries VALUES ('verdict_new_3', '2026-12-31 08:03:34.321275');
INSERT INTO public.deliveries VALUES ('verdict_new_4', '2026-12-31 08:03:34.349289');
INSERT INTO public.deliveries VALUES ('verdict_new_5', '2026-12-31 08:03:34.373322');
INSERT INTO public.deliveries VALUES ('verdict_new_6', '2026-12-31 08:03:34.393629');
INSERT INTO public.deliveries VALUES ('verdict_new_7', '2026-12-31 08:03:34.522146');
INSERT INTO public.deliveries VALUES ('verdict_waiting', '2026-12-31 08:03:34.577508');
INSERT INTO public.flags VALUES (1, 'github:issue_comment:1', 'github:848582242:issue:9', 'github:848582242', false, 'acme/rocket', NULL, NULL, '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 9, "id": 1, "url": "https://github.com/Acme/Rocket/issues/9#issuecomment-1", "author": null, "sender": null, "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}', 'model', 'expired', NULL, false, 2, 3, 0.6, NULL, false, false, false, '2026-12-31 08:03:34.242093', '{"body": {"assessed": true, "flagged": true, "severity": 3.0, "incivility": {"label": "uncivil", "score": 0.6}, "toxicity": {"label": "not_toxic", "score": 0.6}, "warnings": [], "quoted_spans": []}}', NULL, NULL);
INSERT INTO public.flags VALUES (2, 'github:issue_comment:2', 'github:848582242:issue:1', 'github:848582242', false, 'acme/rocket', 'writer', NULL, '{"platform": "github", "event": "issue_comment", "action": "edited", "repository": "Acme/Rocket", "thread": "issue", "number": 1, "id": 2, "url": "https://github.com/Acme/Rocket/issues/1#issuecomment-2", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:01:00Z", "repository_id": 848582242}', 'model', 'open', NULL, true, 2, 5, 1, '2026-12-31 08:03:34.411258', false, false, false, '2026-12-31 08:03:34.287974', '{"body": {"assessed": true, "flagged": true, "severity": 5.0, "incivility": {"label": "uncivil", "score": 1.0}, "toxicity": {"label": "toxic", "score": 1.0}, "warnings": [], "quoted_spans": []}}', '{"body": "Grade 5"}', NULL);
INSERT INTO public.flags VALUES (3, 'github:issue_comment:3', 'github:848582242:issue:2', 'github:848582242', false, 'acme/rocket', 'writer', NULL, '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 2, "id": 3, "url": "https://github.com/Acme/Rocket/issues/2#issuecomment-3", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}', 'model', 'confirmed', 'confirm', false, 4, 4, 0.8, '2026-12-31 08:03:34.311562', false, false, false, '2026-12-31 08:03:34.311567', '{"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}', '{"body": "\ud83d\ude44 Grade 4 in 2\u0000."}', NULL);
INSERT INTO public.flags VALUES (4, 'github:issue_comment:4', 'github:848582242:issue:3', 'github:848582242', false, 'acme/rocket', 'writer', NULL, '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 3, "id": 4, "url": "https://github.com/Acme/Rocket/issues/3#issuecomment-4", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}', 'model', 'dismissed', 'dismiss', false, 2, 4, 0.8, '2026-12-31 08:03:34.339389', false, false, false, '2026-12-31 08:03:34.339396', '{"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}', '{"body": "\ud83d\ude44 Grade 4 in 3\u0000."}', NULL);
INSERT INTO public.flags VALUES (5, 'github:issue_comment:5', 'github:848582242:issue:4', 'github:848582242', false, 'acme/rocket', 'writer', NULL, '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 4, "id": 5, "url": "https://github.com/Acme/Rocket/issues/4#issuecomment-5", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}', 'model', 'open', 'confirm', true, 3, 4, 0.8, '2026-12-31 08:03:34.362864', false, false, false, '2026-12-31 08:03:34.362869', '{"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}', '{"body": "\ud83d\ude44 Grade 4 in 4\u0000."}', '{"body": "Kind text."}');
INSERT INTO public.flags VALUES (6, 'github:issue_comment:6', 'github:848582242:issue:5', 'github:848582242', false, 'acme/rocket', NULL, NULL, '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 5, "id": 6, "url": "https://github.com/Acme/Rocket/issues/5#issuecomment-6", "author": null, "sender": null, "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}', 'model', 'deleted', NULL, false, 2, 4, 0.8, NULL, false, false, false, '2026-12-31 08:03:34.386841', '{"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}', NULL, NULL);
INSERT INTO public.flags VALUES (7, 'github:issue_comment:8', 'github:848582242:issue:7', 'github:848582242', false, 'acme/rocket', NULL, NULL, '{"platform": "github", "event": "issue_comment", "repository": "Acme/Rocket", "thread": "issue", "number": 7, "id": 8, "repository_id": 848582242, "url": "https://github.com/Acme/Rocket/issues/7#issuecomment-8", "author": null}', 'report', 'confirmed', 'confirm', false, 2, 3, 0, '2026-12-31 08:03:34.552826', false, false, false, '2026-12-31 08:03:34.552833', '{}', '{"body": "Missed text."}', NULL);
INSERT INTO public.flags VALUES (8, 'text:b00cc424508801091cc050d123fc5044', 'text:b00cc424508801091cc050d123fc5044', NULL, false, NULL, NULL, NULL, '{"platform": "perspective"}', 'suggestion', 'dismissed', 'dismiss', false, 2, 0, 0, '2026-12-31 08:03:34.564986', false, false, false, '2026-12-31 08:03:34.564993', '{}', '{"body": "Fine text."}', NULL);
INSERT INTO public.former_ranks VALUES (1, 2, 4, 0.8);
INSERT INTO public.jobs VALUES (3, 'notify', 'ac952ed4e57af09d38ed9ac169f8afe3', NULL, '{"receiver": "ac952ed4e57af09d38ed9ac169f8afe3", "count": 6, "flags": [{"id": 2, "severity": 5.0, "repository": "Acme/Rocket"}, {"id": 3, "severity": 4.0, "repository": "Acme/Rocket"}, {"id": 4, "severity": 4.0, "repository": "Acme/Rocket"}, {"id": 5, "severity": 4.0, "repository": "Acme/Rocket"}, {"id": 6, "severity": 4.0, "repository": "Acme/Rocket"}]}', 0, NULL, '2026-12-31 08:04:04.248086', NULL, '2026-12-31 08:03:34.24809');
INSERT INTO public.jobs VALUES (4, 'callback', 'github:issue_comment:1', 'writer', '{"id": "verdict_new_0", "flagged": true, "severity": 3.0, "assessed": true, "labels": ["uncivil"], "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 9, "id": 1, "url": "https://github.com/Acme/Rocket/issues/9#issuecomment-1", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": true, "severity": 3.0, "incivility": {"label": "uncivil", "score": 0.6}, "toxicity": {"label": "not_toxic", "score": 0.6}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.248303', NULL, '2026-12-31 08:03:34.248305');
INSERT INTO public.jobs VALUES (5, 'label', 'github:848582242:issue:9', NULL, '{"flag_id": 1, "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 9, "url": "https://github.com/Acme/Rocket/issues/9#issuecomment-1"}}', 0, NULL, '2026-12-31 08:03:34.265995', NULL, '2026-12-31 08:03:34.266');
INSERT INTO public.jobs VALUES (7, 'label', 'github:848582242:issue:1', NULL, '{"flag_id": 2, "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 1, "url": "https://github.com/Acme/Rocket/issues/1#issuecomment-2"}}', 0, NULL, '2026-12-31 08:03:34.292789', NULL, '2026-12-31 08:03:34.292792');
INSERT INTO public.jobs VALUES (8, 'callback', 'github:issue_comment:2', 'writer', '{"id": "verdict_new_1", "flagged": true, "severity": 4.0, "assessed": true, "labels": ["uncivil", "toxic"], "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 1, "id": 2, "url": "https://github.com/Acme/Rocket/issues/1#issuecomment-2", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.294049', NULL, '2026-12-31 08:03:34.294052');
INSERT INTO public.jobs VALUES (11, 'callback', 'github:issue_comment:3', 'writer', '{"id": "verdict_new_2", "flagged": true, "severity": 4.0, "assessed": true, "labels": ["uncivil", "toxic"], "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 2, "id": 3, "url": "https://github.com/Acme/Rocket/issues/2#issuecomment-3", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.317201', NULL, '2026-12-31 08:03:34.317204');
INSERT INTO public.jobs VALUES (14, 'callback', 'github:issue_comment:4', 'writer', '{"id": "verdict_new_3", "flagged": true, "severity": 4.0, "assessed": true, "labels": ["uncivil", "toxic"], "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 3, "id": 4, "url": "https://github.com/Acme/Rocket/issues/3#issuecomment-4", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.345506', NULL, '2026-12-31 08:03:34.345509');
INSERT INTO public.jobs VALUES (17, 'callback', 'github:issue_comment:5', 'writer', '{"id": "verdict_new_4", "flagged": true, "severity": 4.0, "assessed": true, "labels": ["uncivil", "toxic"], "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 4, "id": 5, "url": "https://github.com/Acme/Rocket/issues/4#issuecomment-5", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.364296', NULL, '2026-12-31 08:03:34.364298');
INSERT INTO public.jobs VALUES (20, 'callback', 'github:issue_comment:6', 'writer', '{"id": "verdict_new_5", "flagged": true, "severity": 4.0, "assessed": true, "labels": ["uncivil", "toxic"], "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 5, "id": 6, "url": "https://github.com/Acme/Rocket/issues/5#issuecomment-6", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": true, "severity": 4.0, "incivility": {"label": "uncivil", "score": 0.8}, "toxicity": {"label": "toxic", "score": 0.8}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.388199', NULL, '2026-12-31 08:03:34.388201');
INSERT INTO public.jobs VALUES (22, 'callback', 'github:issue_comment:2', 'writer', '{"id": "verdict_new_6", "flagged": true, "severity": 5.0, "assessed": true, "labels": ["uncivil", "toxic"], "source": {"platform": "github", "event": "issue_comment", "action": "edited", "repository": "Acme/Rocket", "thread": "issue", "number": 1, "id": 2, "url": "https://github.com/Acme/Rocket/issues/1#issuecomment-2", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:01:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": true, "severity": 5.0, "incivility": {"label": "uncivil", "score": 1.0}, "toxicity": {"label": "toxic", "score": 1.0}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.418552', NULL, '2026-12-31 08:03:34.418555');
INSERT INTO public.jobs VALUES (25, 'label', 'github:848582242:issue:3', NULL, '{"flag_id": 4, "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 3, "url": "https://github.com/Acme/Rocket/issues/3#issuecomment-4"}}', 0, NULL, '2026-12-31 08:03:34.4651', NULL, '2026-12-31 08:03:34.465107');
INSERT INTO public.jobs VALUES (26, 'label', 'github:848582242:issue:4', NULL, '{"flag_id": 5, "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 4, "url": "https://github.com/Acme/Rocket/issues/4#issuecomment-5"}}', 0, NULL, '2026-12-31 08:03:34.476781', NULL, '2026-12-31 08:03:34.476787');
INSERT INTO public.jobs VALUES (27, 'label', 'github:848582242:issue:2', NULL, '{"flag_id": 3, "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 2, "url": "https://github.com/Acme/Rocket/issues/2#issuecomment-3"}}', 0, NULL, '2026-12-31 08:03:34.495505', NULL, '2026-12-31 08:03:34.49551');
INSERT INTO public.jobs VALUES (28, 'action', 'github:848582242:issue:2', NULL, '{"flag_id": 3, "action": "reply", "name": "reminder", "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 2, "url": "https://github.com/Acme/Rocket/issues/2#issuecomment-3"}}', 0, NULL, '2026-12-31 08:03:34.501869', NULL, '2026-12-31 08:03:34.501874');
INSERT INTO public.jobs VALUES (29, 'action', 'github:848582242:issue:2', NULL, '{"flag_id": 3, "action": "hide", "name": "", "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 2, "url": "https://github.com/Acme/Rocket/issues/2#issuecomment-3"}}', 0, NULL, '2026-12-31 08:03:34.502881', NULL, '2026-12-31 08:03:34.502885');
INSERT INTO public.jobs VALUES (30, 'action', 'github:848582242:issue:2', NULL, '{"flag_id": 3, "action": "lock", "name": "", "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 2, "url": "https://github.com/Acme/Rocket/issues/2#issuecomment-3"}}', 0, NULL, '2026-12-31 08:03:34.503532', NULL, '2026-12-31 08:03:34.503534');
INSERT INTO public.jobs VALUES (32, 'callback', 'github:issue_comment:5', 'writer', '{"id": "verdict_new_7", "flagged": false, "severity": 0.0, "assessed": true, "labels": [], "source": {"platform": "github", "event": "issue_comment", "action": "edited", "repository": "Acme/Rocket", "thread": "issue", "number": 4, "id": 5, "url": "https://github.com/Acme/Rocket/issues/4#issuecomment-5", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:01:00Z", "repository_id": 848582242}, "results": {"body": {"assessed": true, "flagged": false, "severity": 0.0, "incivility": {"label": "civil", "score": 0.0}, "toxicity": {"label": "not_toxic", "score": 0.0}, "warnings": [], "quoted_spans": []}}, "models": {"incivility": "grader", "toxicity": "grader"}}', 0, NULL, '2026-12-31 08:03:34.53725', NULL, '2026-12-31 08:03:34.537253');
INSERT INTO public.jobs VALUES (33, 'label', 'github:848582242:issue:5', NULL, '{"flag_id": 6, "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 5, "url": "https://github.com/Acme/Rocket/issues/5#issuecomment-6"}}', 0, NULL, '2026-12-31 08:03:34.544801', NULL, '2026-12-31 08:03:34.544805');
INSERT INTO public.jobs VALUES (34, 'callback', 'github:issue_comment:6', NULL, '{"id": "verdict_54f470275ff7ee568f7de6ac254998f3", "flagged": false, "severity": 0.0, "assessed": false, "labels": [], "source": {"platform": "github", "event": "issue_comment", "action": "deleted", "repository": "Acme/Rocket", "thread": "issue", "number": 5, "id": 6, "url": "https://github.com/Acme/Rocket/issues/5#issuecomment-6", "author": null, "sender": null, "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "results": {}, "models": {}}', 0, NULL, '2026-12-31 08:03:34.545048', NULL, '2026-12-31 08:03:34.54505');
INSERT INTO public.jobs VALUES (36, 'label', 'github:848582242:issue:7', NULL, '{"flag_id": 7, "source": {"platform": "github", "repository": "Acme/Rocket", "repository_id": 848582242, "thread": "issue", "number": 7, "url": "https://github.com/Acme/Rocket/issues/7#issuecomment-8"}}', 0, NULL, '2026-12-31 08:03:34.554884', NULL, '2026-12-31 08:03:34.554886');
INSERT INTO public.jobs VALUES (37, 'score', 'github:issue_comment:7', 'writer', '{"id": "verdict_waiting", "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 6, "id": 7, "url": "https://github.com/Acme/Rocket/issues/6#issuecomment-7", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z", "repository_id": 848582242}, "texts": {"body": "\ud83d\ude44 Grade 4 in 6\u0000."}, "scanned": false, "exempt": false, "edit": null}', 0, NULL, '2026-12-31 08:03:34.577632', NULL, '2026-12-31 08:03:34.577634');
INSERT INTO public.post_counts VALUES ('2026-12-31', 'acme/rocket', 6, 0);
INSERT INTO public.posts VALUES ('github:issue_comment:1', '2026-01-02 03:00:00', NULL, 'fab869abb00e4344eb194a5683e40675', false, '2026-12-31 08:03:34.228152');
INSERT INTO public.posts VALUES ('github:issue_comment:2', '2026-01-02 03:01:00', NULL, 'df21a12ec8ecaa8d61aae8719c321d3b', false, '2026-12-31 08:03:34.410028');
INSERT INTO public.posts VALUES ('github:issue_comment:3', '2026-01-02 03:00:00', NULL, 'e3965d81900b86389569b7cdeecef1a8', false, '2026-12-31 08:03:34.310629');
INSERT INTO public.posts VALUES ('github:issue_comment:4', '2026-01-02 03:00:00', NULL, 'df3f8213452edb5de57e4d07c50a05c5', false, '2026-12-31 08:03:34.338369');
INSERT INTO public.posts VALUES ('github:issue_comment:5', '2026-01-02 03:01:00', NULL, '601c0d14fe6a7dfad0ec473b5930a03c', false, '2026-12-31 08:03:34.5348');
INSERT INTO public.posts VALUES ('github:issue_comment:6', '2026-01-02 03:00:00', NULL, NULL, true, '2026-12-31 08:03:34.541634');
INSERT INTO public.repositories VALUES ('github', 'acme/rocket', 848582242, 'github.com', NULL);
INSERT INTO public.scores VALUES (1, 'incivility', 'grader', 0.6, true, NULL);
INSERT INTO public.scores VALUES (1, 'toxicity', 'grader', 0.6, false, NULL);
INSERT INTO public.scores VALUES (3, 'incivility', 'grader', 0.8, true, true);
INSERT INTO public.scores VALUES (3, 'toxicity', 'grader', 0.8, true, true);
INSERT INTO public.scores VALUES (4, 'incivility', 'grader', 0.8, true, false);
INSERT INTO public.scores VALUES (4, 'toxicity', 'grader', 0.8, true, false);
INSERT INTO public.scores VALUES (5, 'incivility', 'grader', 0.8, true, true);
INSERT INTO public.scores VALUES (5, 'toxicity', 'grader', 0.8, true, true);
INSERT INTO public.scores VALUES (6, 'incivility', 'grader', 0.8, true, NULL);
INSERT INTO public.scores VALUES (6, 'toxicity', 'grader', 0.8, true, NULL);
INSERT INTO public.scores VALUES (2, 'incivility', 'grader', 1, true, NULL);
INSERT INTO public.scores VALUES (2, 'toxicity', 'grader', 1, true, NULL);
INSERT INTO public.scores VALUES (7, 'incivility', NULL, NULL, true, true);
INSERT INTO public.scores VALUES (8, 'insult', NULL, NULL, true, false);
SELECT pg_catalog.setval('public.decisions_id_seq', 7, true);
SELECT pg_catalog.setval('public.flags_id_seq', 8, true);
SELECT pg_catalog.setval('public.former_ranks_id_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 37, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT pk_actions PRIMARY KEY (flag_id, action, name);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT pk_changes PRIMARY KEY (subject, action, name);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT pk_decisions PRIMARY KEY (id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT pk_deliveries PRIMARY KEY (id);
ALTER TABLE ONLY public.flags
    ADD CONSTRAINT pk_flags PRIMARY KEY (id);
ALTER TABLE ONLY public.former_ranks
    ADD CONSTRAINT pk_former_ranks PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (id);
ALTER TABLE ONLY public.post_counts
    ADD CONSTRAINT pk_post_counts PRIMARY KEY (day, repository);
ALTER TABLE ONLY public.posts
    ADD CONSTRAINT pk_posts PRIMARY KEY (post_key);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT pk_repositories PRIMARY KEY (platform, name);
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT pk_scores PRIMARY KEY (flag_id, detector);
ALTER TABLE ONLY public.flags
    ADD CONSTRAINT uq_flags_post_key UNIQUE (post_key);
CREATE INDEX ix_decisions_flag_id ON public.decisions USING btree (flag_id);
CREATE INDEX ix_deliveries_seen_at ON public.deliveries USING btree (seen_at);
CREATE INDEX ix_flags_author ON public.flags USING btree (author);
CREATE INDEX ix_flags_created_at ON public.flags USING btree (created_at, repository, origin, decision, id);
CREATE INDEX ix_flags_queue ON public.flags USING btree (status, severity, score, id);
CREATE INDEX ix_flags_repository_key ON public.flags USING btree (repository_key);
CREATE INDEX ix_flags_repository_queue ON public.flags USING btree (repository, status, severity, score, id);
CREATE INDEX ix_flags_text_stored_at ON public.flags USING btree (text_stored_at);
CREATE INDEX ix_flags_thread_key ON public.flags USING btree (thread_key);
CREATE INDEX ix_former_ranks_flag_id ON public.former_ranks USING btree (flag_id);
CREATE INDEX ix_jobs_due ON public.jobs USING btree (kind, due_at);
CREATE INDEX ix_jobs_order ON public.jobs USING btree (subject, kind, id);
CREATE INDEX ix_posts_seen_at ON public.posts USING btree (seen_at);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT fk_actions_flag_id FOREIGN KEY (flag_id) REFERENCES public.flags(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT fk_decisions_flag_id FOREIGN KEY (flag_id) REFERENCES public.flags(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.former_ranks
    ADD CONSTRAINT fk_former_ranks_flag_id FOREIGN KEY (flag_id) REFERENCES public.flags(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT fk_scores_flag_id FOREIGN KEY (flag_id) REFERENCES public.flags(id) ON DELETE CASCADE;
