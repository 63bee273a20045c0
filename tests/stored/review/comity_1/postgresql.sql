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
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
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
    opens_thread boolean NOT NULL,
    repository text,
    author text,
    source json NOT NULL,
    origin text NOT NULL,
    status text NOT NULL,
    decision text,
    revision integer NOT NULL,
    score double precision NOT NULL,
    thread_label text,
    created_at timestamp without time zone NOT NULL,
    text_stored_at timestamp without time zone,
    results json NOT NULL,
    texts json
);
CREATE SEQUENCE public.flags_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.flags_id_seq OWNED BY public.flags.id;
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    author text,
    attempts integer NOT NULL,
    lease text,
    due_at timestamp without time zone NOT NULL,
    error text,
    created_at timestamp without time zone NOT NULL,
    payload json NOT NULL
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
    posts bigint NOT NULL
);
CREATE TABLE public.posts (
    post_key text NOT NULL,
    written_at timestamp without time zone,
    deleted boolean NOT NULL,
    seen_at timestamp without time zone NOT NULL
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
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('comity_1');
INSERT INTO public.decisions VALUES (1, 2, 1, 'dismiss', '{"toxicity": false}', 'lead', '2026-12-25 21:47:07.40196');
INSERT INTO public.decisions VALUES (2, 2, 1, 'undo', '{}', 'lead', '2026-12-25 21:47:07.448769');
INSERT INTO public.decisions VALUES (3, 2, 1, 'confirm', '{"toxicity": true}', 'lead', '2026-12-25 21:47:07.45149');
INSERT INTO public.decisions VALUES (4, 3, 1, 'dismiss', '{"toxicity": false}', 'lead', '2026-12-25 21:47:07.478135');
INSERT INTO public.decisions VALUES (5, 4, 1, 'confirm', '{"toxicity": true}', 'lead', '2026-12-25 21:47:07.520789');
INSERT INTO public.decisions VALUES (6, 6, 1, 'confirm', '{"insult": true}', 'lead', '2026-12-25 21:47:07.603789');
INSERT INTO public.decisions VALUES (7, 7, 1, 'dismiss', '{"insult": false}', 'perspective', '2026-12-25 21:47:07.631541');
INSERT INTO public.deliveries VALUES ('verdict_2', '2026-12-25 21:47:07.60111');
INSERT INTO public.flags VALUES (1, 'github:issue_comment:1', 'github:acme/rocket:issue:1', false, 'acme/rocket', 'writer', '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 1, "id": 1, "url": "https://git.example/Acme/Rocket/issues/1#issuecomment-1", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}', 'model', 'open', NULL, 1, 0.875, 'heated', '2026-12-25 21:47:07.227848', '2026-12-25 21:47:07.227839', '{"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}}', '{"body": "Rude \ud83d\ude44 text 1\u0000."}');
INSERT INTO public.flags VALUES (2, 'github:issue_comment:2', 'github:acme/rocket:issue:2', false, 'acme/rocket', 'writer', '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 2, "id": 2, "url": "https://git.example/Acme/Rocket/issues/2#issuecomment-2", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}', 'model', 'confirmed', 'confirm', 1, 0.875, 'heated', '2026-12-25 21:47:07.286751', '2026-12-25 21:47:07.286747', '{"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}}', '{"body": "Rude \ud83d\ude44 text 2\u0000."}');
INSERT INTO public.flags VALUES (3, 'github:issue_comment:3', 'github:acme/rocket:issue:3', false, 'acme/rocket', 'writer', '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 3, "id": 3, "url": "https://git.example/Acme/Rocket/issues/3#issuecomment-3", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}', 'model', 'dismissed', 'dismiss', 1, 0.875, 'heated', '2026-12-25 21:47:07.30976', '2026-12-25 21:47:07.309756', '{"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}}', '{"body": "Rude \ud83d\ude44 text 3\u0000."}');
INSERT INTO public.flags VALUES (4, 'github:issue_comment:4', 'github:acme/rocket:issue:4', false, 'acme/rocket', 'writer', '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 4, "id": 4, "url": "https://git.example/Acme/Rocket/issues/4#issuecomment-4", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}', 'model', 'cleared', 'confirm', 1, 0.875, 'heated', '2026-12-25 21:47:07.311981', '2026-12-25 21:47:07.311978', '{"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}}', '{"body": "Rude \ud83d\ude44 text 4\u0000."}');
INSERT INTO public.flags VALUES (5, 'github:issue_comment:5', 'github:acme/rocket:issue:5', false, 'acme/rocket', NULL, '{"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 5, "id": 5, "url": "https://git.example/Acme/Rocket/issues/5#issuecomment-5", "author": null, "sender": null, "updated_at": "2026-01-02T03:00:00Z"}', 'model', 'deleted', NULL, 1, 0.875, 'heated', '2026-12-25 21:47:07.342911', NULL, '{"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}}', NULL);
INSERT INTO public.flags VALUES (6, 'text:6fa02088efe4a548ac3104897381f50a', 'text:6fa02088efe4a548ac3104897381f50a', false, NULL, 'writer', '{"url": null, "author": "writer"}', 'report', 'confirmed', 'confirm', 1, 0, NULL, '2026-12-25 21:47:07.602563', '2026-12-25 21:47:07.60256', '{"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}}', '{"body": "Missed text."}');
INSERT INTO public.flags VALUES (7, 'text:b00cc424508801091cc050d123fc5044', 'text:b00cc424508801091cc050d123fc5044', false, NULL, NULL, '{"platform": "perspective"}', 'suggestion', 'dismissed', 'dismiss', 1, 0, NULL, '2026-12-25 21:47:07.629535', '2026-12-25 21:47:07.629528', '{"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}}', '{"body": "Fine text."}');
INSERT INTO public.jobs VALUES (1, 'label', 'github:acme/rocket:issue:1 heated', NULL, 0, NULL, '2026-12-25 21:47:07.259753', NULL, '2026-12-25 21:47:07.259758', '{"source": {"repository": "Acme/Rocket", "number": 1, "url": "https://git.example/Acme/Rocket/issues/1#issuecomment-1"}, "label": "heated", "present": true}');
INSERT INTO public.jobs VALUES (7, 'callback', 'github:issue_comment:2', 'writer', 0, NULL, '2026-12-25 21:47:07.402788', NULL, '2026-12-25 21:47:07.402789', '{"id": "decision_f0a998ba0cd0180671b2bc62fab8734f", "type": "decision", "flag_id": 2, "decision": "dismiss", "detectors": {"toxicity": false}, "moderator": "lead", "decided_at": "2026-12-25T21:47:07.401960Z", "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 2, "id": 2, "url": "https://git.example/Acme/Rocket/issues/2#issuecomment-2", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}}');
INSERT INTO public.jobs VALUES (8, 'label', 'github:acme/rocket:issue:2 heated', NULL, 0, NULL, '2026-12-25 21:47:07.438094', NULL, '2026-12-25 21:47:07.4381', '{"source": {"repository": "Acme/Rocket", "number": 2, "url": "https://git.example/Acme/Rocket/issues/2#issuecomment-2"}, "label": "heated", "present": true}');
INSERT INTO public.jobs VALUES (9, 'callback', 'github:issue_comment:2', 'writer', 0, NULL, '2026-12-25 21:47:07.449129', NULL, '2026-12-25 21:47:07.44913', '{"id": "decision_0d4ca9c6d067e98d7520cf579d3750ae", "type": "decision", "flag_id": 2, "decision": "undo", "detectors": {}, "moderator": "lead", "decided_at": "2026-12-25T21:47:07.448769Z", "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 2, "id": 2, "url": "https://git.example/Acme/Rocket/issues/2#issuecomment-2", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}}');
INSERT INTO public.jobs VALUES (10, 'callback', 'github:issue_comment:2', 'writer', 0, NULL, '2026-12-25 21:47:07.451621', NULL, '2026-12-25 21:47:07.451622', '{"id": "decision_ac0b1573a76656937584fdc10c40b998", "type": "decision", "flag_id": 2, "decision": "confirm", "detectors": {"toxicity": true}, "moderator": "lead", "decided_at": "2026-12-25T21:47:07.451490Z", "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 2, "id": 2, "url": "https://git.example/Acme/Rocket/issues/2#issuecomment-2", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}}');
INSERT INTO public.jobs VALUES (11, 'label', 'github:acme/rocket:issue:3 heated', NULL, 0, NULL, '2026-12-25 21:47:07.477971', NULL, '2026-12-25 21:47:07.477976', '{"source": {"repository": "Acme/Rocket", "number": 3, "url": "https://git.example/Acme/Rocket/issues/3#issuecomment-3"}, "label": "heated", "present": false}');
INSERT INTO public.jobs VALUES (12, 'callback', 'github:issue_comment:3', 'writer', 0, NULL, '2026-12-25 21:47:07.478304', NULL, '2026-12-25 21:47:07.478305', '{"id": "decision_8e246dc37b09369e76f0b1793391687e", "type": "decision", "flag_id": 3, "decision": "dismiss", "detectors": {"toxicity": false}, "moderator": "lead", "decided_at": "2026-12-25T21:47:07.478135Z", "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 3, "id": 3, "url": "https://git.example/Acme/Rocket/issues/3#issuecomment-3", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}}');
INSERT INTO public.jobs VALUES (13, 'callback', 'github:issue_comment:4', 'writer', 0, NULL, '2026-12-25 21:47:07.521217', NULL, '2026-12-25 21:47:07.521219', '{"id": "decision_c52157e9a2edcc48960e30db8caf1ba2", "type": "decision", "flag_id": 4, "decision": "confirm", "detectors": {"toxicity": true}, "moderator": "lead", "decided_at": "2026-12-25T21:47:07.520789Z", "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 4, "id": 4, "url": "https://git.example/Acme/Rocket/issues/4#issuecomment-4", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}}');
INSERT INTO public.jobs VALUES (14, 'label', 'github:acme/rocket:issue:4 heated', NULL, 0, NULL, '2026-12-25 21:47:07.546537', NULL, '2026-12-25 21:47:07.546542', '{"source": {"repository": "Acme/Rocket", "number": 4, "url": "https://git.example/Acme/Rocket/issues/4#issuecomment-4"}, "label": "heated", "present": false}');
INSERT INTO public.jobs VALUES (15, 'label', 'github:acme/rocket:issue:5 heated', NULL, 0, NULL, '2026-12-25 21:47:07.571913', NULL, '2026-12-25 21:47:07.571919', '{"source": {"repository": "Acme/Rocket", "number": 5, "url": "https://git.example/Acme/Rocket/issues/5#issuecomment-5"}, "label": "heated", "present": false}');
INSERT INTO public.jobs VALUES (16, 'score', 'github:issue_comment:6', 'writer', 0, NULL, '2026-12-25 21:47:07.601651', NULL, '2026-12-25 21:47:07.601653', '{"id": "verdict_2", "source": {"platform": "github", "event": "issue_comment", "action": "created", "repository": "Acme/Rocket", "thread": "issue", "number": 6, "id": 6, "url": "https://git.example/Acme/Rocket/issues/6#issuecomment-6", "author": "writer", "sender": "writer", "updated_at": "2026-01-02T03:00:00Z"}, "texts": {"body": "Rude \ud83d\ude44 text 6\u0000."}}');
INSERT INTO public.post_counts VALUES ('2026-12-25', 'acme/rocket', 5);
INSERT INTO public.posts VALUES ('github:issue_comment:1', '2026-01-02 03:00:00', false, '2026-12-25 21:47:07.199071');
INSERT INTO public.posts VALUES ('github:issue_comment:2', '2026-01-02 03:00:00', false, '2026-12-25 21:47:07.285924');
INSERT INTO public.posts VALUES ('github:issue_comment:3', '2026-01-02 03:00:00', false, '2026-12-25 21:47:07.308972');
INSERT INTO public.posts VALUES ('github:issue_comment:4', '2026-01-02 03:01:00', false, '2026-12-25 21:47:07.523947');
INSERT INTO public.posts VALUES ('github:issue_comment:5', NULL, true, '2026-12-25 21:47:07.547144');
INSERT INTO public.scores VALUES (1, 'toxicity', 'toxicity-0000000000', 0.875, true, NULL);
INSERT INTO public.scores VALUES (2, 'toxicity', 'toxicity-0000000000', 0.875, true, true);
INSERT INTO public.scores VALUES (3, 'toxicity', 'toxicity-0000000000', 0.875, true, false);
INSERT INTO public.scores VALUES (4, 'toxicity', 'toxicity-0000000000', 0.875, true, true);
INSERT INTO public.scores VALUES (5, 'toxicity', 'toxicity-0000000000', 0.875, true, NULL);
INSERT INTO public.scores VALUES (6, 'insult', NULL, NULL, true, true);
INSERT INTO public.scores VALUES (6, 'toxicity', 'toxicity-0000000000', 0.875, false, NULL);
INSERT INTO public.scores VALUES (7, 'insult', NULL, NULL, true, false);
INSERT INTO public.scores VALUES (7, 'toxicity', 'toxicity-0000000000', 0.875, false, NULL);
SELECT pg_catalog.setval('public.decisions_id_seq', 7, true);
SELECT pg_catalog.setval('public.flags_id_seq', 7, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 16, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT pk_decisions PRIMARY KEY (id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT pk_deliveries PRIMARY KEY (id);
ALTER TABLE ONLY public.flags
    ADD CONSTRAINT pk_flags PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (id);
ALTER TABLE ONLY public.post_counts
    ADD CONSTRAINT pk_post_counts PRIMARY KEY (day, repository);
ALTER TABLE ONLY public.posts
    ADD CONSTRAINT pk_posts PRIMARY KEY (post_key);
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT pk_scores PRIMARY KEY (flag_id, detector);
ALTER TABLE ONLY public.flags
    ADD CONSTRAINT uq_flags_post_key UNIQUE (post_key);
CREATE INDEX ix_decisions_flag_id ON public.decisions USING btree (flag_id);
CREATE INDEX ix_deliveries_seen_at ON public.deliveries USING btree (seen_at);
CREATE INDEX ix_flags_author ON public.flags USING btree (author);
CREATE INDEX ix_flags_created_at ON public.flags USING btree (created_at);
CREATE INDEX ix_flags_queue ON public.flags USING btree (status, score, id);
CREATE INDEX ix_flags_repository_queue ON public.flags USING btree (repository, status, score, id);
CREATE INDEX ix_flags_text_stored_at ON public.flags USING btree (text_stored_at);
CREATE INDEX ix_flags_thread_key ON public.flags USING btree (thread_key);
CREATE INDEX ix_jobs_due ON public.jobs USING btree (kind, due_at);
CREATE INDEX ix_jobs_order ON public.jobs USING btree (subject, kind, id);
CREATE INDEX ix_posts_seen_at ON public.posts USING btree (seen_at);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT fk_decisions_flag_id FOREIGN KEY (flag_id) REFERENCES public.flags(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT fk_scores_flag_id FOREIGN KEY (flag_id) REFERENCES public.flags(id) ON DELETE CASCADE;
