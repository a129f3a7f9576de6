-- The tables of Hustings, version 1. Running this again does nothing.
DO $tables$ BEGIN

IF to_regnamespace('hustings') IS NULL THEN CREATE SCHEMA hustings; END IF;
IF to_regclass('hustings.state') IS NOT NULL THEN RETURN; END IF;

-- One row, which every change locks, so that revisions are in the order of commits.
-- An era is a stretch of history from which no write can have been lost.
CREATE TABLE hustings.state (
  one      boolean PRIMARY KEY DEFAULT true CHECK (one),
  version  integer NOT NULL DEFAULT 1,
  revision bigint NOT NULL DEFAULT 0,
  horizon  bigint NOT NULL DEFAULT 0, -- the highest revision that has been purged
  era      uuid,
  age_ms   bigint NOT NULL DEFAULT 0, -- the era is at least this old, by members' clocks
  claimed  bigint NOT NULL DEFAULT 0, -- ticks up to this count as claimed
  started  timestamptz,               -- when the server that wrote this row started
  writer   xid                        -- the row's own xmin, unless it has been copied
);

-- One row for each member and TTL. Renewing it renews every entry that names it.
CREATE TABLE hustings.sessions (
  id         bigint PRIMARY KEY,
  ttl_ms     integer NOT NULL,
  beat       bigint NOT NULL,     -- the number of the member's latest renewal
  renewed_at timestamptz NOT NULL -- tells members when to look; no lease depends on it
) WITH (fillfactor = 50);

-- The lease of an election or of a set's key, or a member's place in either.
CREATE TABLE hustings.entries (
  kind     text COLLATE "C" CHECK (kind IN ('election', 'candidate', 'key', 'member')),
  name     text COLLATE "C",
  key      text COLLATE "C",
  session  bigint REFERENCES hustings.sessions, -- null once the entry is free
  member   text NOT NULL,
  value    text NOT NULL,             -- an address, or a member's note
  token    bigint NOT NULL UNIQUE,    -- the revision at which it was taken
  revision bigint NOT NULL,           -- a unique index would make each change wait for a fence
  resign   boolean NOT NULL DEFAULT false,
  claimed  bigint NOT NULL DEFAULT 0, -- the latest tick, in Unix nanoseconds
  claim_id text,
  freed_at timestamptz,
  PRIMARY KEY (kind, name, key)
);
CREATE INDEX ON hustings.entries (revision);
CREATE INDEX ON hustings.entries (session) WHERE session IS NOT NULL;
CREATE INDEX ON hustings.entries (freed_at) WHERE session IS NULL AND claimed = 0;

-- An edit by hand has no revision, so no member would read of it. It ends the era instead.
CREATE OR REPLACE FUNCTION hustings.end_era() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE hustings.state SET started = NULL WHERE started IS NOT NULL;
  PERFORM pg_notify('hustings', '');
  RETURN NULL;
END $$;

CREATE TRIGGER deleted AFTER DELETE ON hustings.entries FOR EACH ROW
  WHEN (OLD.session IS NOT NULL OR OLD.claimed <> 0) EXECUTE FUNCTION hustings.end_era();
CREATE TRIGGER freed AFTER UPDATE OF session ON hustings.entries FOR EACH ROW
  WHEN (OLD.revision = NEW.revision) EXECUTE FUNCTION hustings.end_era();
CREATE TRIGGER emptied AFTER TRUNCATE ON hustings.entries EXECUTE FUNCTION hustings.end_era();

-- Always empty. An insert is the way to have a check run at commit.
CREATE UNLOGGED TABLE hustings.fences (token bigint NOT NULL);

-- fence makes the calling transaction commit only if no later tenure has begun.
CREATE OR REPLACE FUNCTION hustings.fence(token bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
  ttl_ms bigint;
  mark   tid;
BEGIN
  SELECT s.ttl_ms INTO ttl_ms FROM hustings.entries e JOIN hustings.sessions s ON s.id = e.session
    WHERE e.token = fence.token AND e.kind IN ('election', 'key');
  IF NOT FOUND THEN
    RAISE 'the tenure with token % is over', token USING ERRCODE = 'HU001';
  END IF;
  INSERT INTO hustings.fences VALUES (token) RETURNING ctid INTO mark;
  DELETE FROM hustings.fences WHERE ctid = mark;
  -- A successor finds the transaction by this name, and ends it. The timeout is for
  -- a successor whose role may not.
  PERFORM set_config('application_name', 'hustings fence ' || token, true);
  IF current_setting('idle_in_transaction_session_timeout') = '0' THEN
    PERFORM set_config('idle_in_transaction_session_timeout', (5 * ttl_ms)::text, true);
  END IF;
END $$;

-- The lock keeps a successor out from this check until the commit is done. It does
-- not hold up a renewal, a claim or a release, which leave the token as it is.
CREATE OR REPLACE FUNCTION hustings.check_fence() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
  PERFORM FROM hustings.entries WHERE token = NEW.token AND session IS NOT NULL FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE 'the tenure with token % is over', NEW.token USING ERRCODE = 'HU001';
  END IF;
  RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON hustings.fences
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hustings.check_fence();
ALTER TABLE hustings.fences ENABLE ALWAYS TRIGGER at_commit;

-- end_fenced ends the transactions of past tenures. They cannot commit, but may hold
-- locks that a successor needs.
CREATE OR REPLACE FUNCTION hustings.end_fenced_v1(tokens bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  backend integer;
BEGIN
  FOR backend IN SELECT pid FROM pg_stat_get_activity(NULL)
    WHERE substring(application_name FROM '^hustings fence (\d{1,18})$')::bigint = ANY (tokens)
      AND datid = (SELECT oid FROM pg_database WHERE datname = current_database())
  LOOP
    BEGIN
      PERFORM pg_terminate_backend(backend);
    EXCEPTION WHEN insufficient_privilege THEN NULL;
    END;
  END LOOP;
END $$;

-- intact is false if the row may have come from a backup or another server, or if
-- a member has seen a later revision than it has.
CREATE OR REPLACE FUNCTION hustings.intact_v1(request jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN EXISTS (SELECT FROM hustings.state WHERE version = 1
    AND started = pg_postmaster_start_time() AND writer = xmin AND revision >= (request->'seen')::bigint);
END $$;

-- renew is false for a request that a later one has overtaken.
CREATE OR REPLACE FUNCTION hustings.renew_v1(request jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  written integer;
BEGIN
  INSERT INTO hustings.sessions AS s
    SELECT id, ttl_ms, (request->'beat')::bigint, clock_timestamp()
    FROM jsonb_to_recordset(request->'sessions') AS r(id bigint, ttl_ms integer) ORDER BY id
  ON CONFLICT (id) DO UPDATE SET beat = excluded.beat, renewed_at = excluded.renewed_at WHERE s.beat < excluded.beat;
  GET DIAGNOSTICS written = ROW_COUNT;
  RETURN written = coalesce(jsonb_array_length(request->'sessions'), 0);
END $$;

-- free returns the revision that it has used, or else the one that it was given.
CREATE OR REPLACE FUNCTION hustings.free_v1(freed bigint, latest bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  entry record;
BEGIN
  UPDATE hustings.entries SET session = NULL, value = '', revision = latest + 1, freed_at = now()
    WHERE token = freed AND session IS NOT NULL RETURNING kind, name INTO entry;
  IF NOT FOUND THEN RETURN latest; END IF;
  IF entry.kind = 'election' THEN PERFORM pg_notify('hustings', entry.name); END IF;
  RETURN latest + 1;
END $$;

-- change makes a request's changes, and returns whether each claim was won.
CREATE OR REPLACE FUNCTION hustings.change_v1(request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
  stored   hustings.state;
  latest   bigint;
  item     record;
  entry    record;
  past     bigint[] := '{}';
  verdicts jsonb := '{}';
BEGIN
  INSERT INTO hustings.state DEFAULT VALUES ON CONFLICT (one) DO NOTHING;
  SELECT * INTO stored FROM hustings.state FOR UPDATE;
  IF stored.version <> 1 THEN RETURN verdicts; END IF;
  latest := stored.revision;
  IF NOT hustings.intact_v1(request) THEN
    -- Any one of the three is enough to pass the tokens that were lost.
    latest := greatest(latest + 1000000, (request->'seen')::bigint, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint);
    stored.era := gen_random_uuid();
    stored.age_ms := 0;
    stored.claimed := greatest(stored.claimed, (request->'wall')::bigint);
  END IF;
  IF NOT hustings.renew_v1(request) THEN request := '{}'; END IF;
  IF request->>'era' IS DISTINCT FROM stored.era::text THEN
    request := request - '{age_ms,reap,put,claim}'::text[]; -- they rest on what may be lost
  END IF;

  FOR item IN SELECT value::bigint AS token FROM jsonb_array_elements(request->'free') LOOP
    latest := hustings.free_v1(item.token, latest);
  END LOOP;

  FOR item IN SELECT value::bigint AS token FROM jsonb_array_elements(request->'resign') LOOP
    UPDATE hustings.entries SET resign = true, revision = latest + 1
      WHERE token = item.token AND session IS NOT NULL RETURNING name INTO entry;
    CONTINUE WHEN NOT FOUND;
    latest := latest + 1;
    PERFORM pg_notify('hustings', entry.name);
  END LOOP;

  -- The member has seen this beat stand for a TTL, or is closing its own session.
  -- A large session goes in several requests, so that none takes long.
  FOR item IN SELECT * FROM jsonb_to_recordset(request->'reap') AS r(id bigint, beat bigint) LOOP
    PERFORM FROM hustings.sessions WHERE id = item.id AND beat <= item.beat FOR UPDATE SKIP LOCKED;
    CONTINUE WHEN NOT FOUND;
    FOR entry IN SELECT token FROM hustings.entries WHERE session = item.id ORDER BY kind = 'key' LIMIT (request->'batch')::integer LOOP
      latest := hustings.free_v1(entry.token, latest);
    END LOOP;
    DELETE FROM hustings.sessions WHERE id = item.id AND NOT EXISTS (SELECT FROM hustings.entries WHERE session = item.id);
    EXIT WHEN latest - stored.revision >= (request->'batch')::integer;
  END LOOP;

  FOR item IN SELECT * FROM jsonb_to_recordset(request->'put') AS r(kind text, name text, key text, session bigint, value text) LOOP
    SELECT token, session INTO entry FROM hustings.entries WHERE (kind, name, key) = (item.kind, item.name, item.key);
    IF NOT FOUND THEN
      INSERT INTO hustings.entries (kind, name, key, session, member, value, token, revision)
        VALUES (item.kind, item.name, item.key, item.session, request->>'member', item.value, latest + 1, latest + 1);
    ELSIF item.kind = 'member' AND entry.session = item.session THEN
      UPDATE hustings.entries SET value = item.value, revision = latest + 1 WHERE token = entry.token;
    ELSE
      CONTINUE WHEN entry.session IS NOT NULL;
      past := past || entry.token;
      PERFORM FROM hustings.entries WHERE token = entry.token FOR UPDATE SKIP LOCKED;
      CONTINUE WHEN NOT FOUND; -- a fenced transaction is committing
      UPDATE hustings.entries SET session = item.session, member = request->>'member', value = item.value,
        token = latest + 1, revision = latest + 1, resign = false, freed_at = NULL WHERE token = entry.token;
    END IF;
    latest := latest + 1;
  END LOOP;
  IF past <> '{}' THEN PERFORM hustings.end_fenced_v1(past); END IF;

  FOR item IN SELECT * FROM jsonb_to_recordset(request->'claim') AS r(token bigint, tick bigint, id text) LOOP
    UPDATE hustings.entries SET claimed = item.tick, claim_id = item.id
      WHERE token = item.token AND session IS NOT NULL AND item.tick > greatest(claimed, stored.claimed);
    verdicts := verdicts || coalesce((SELECT jsonb_build_object(item.id, claim_id IS NOT DISTINCT FROM item.id)
      FROM hustings.entries WHERE token = item.token AND session IS NOT NULL), '{}');
  END LOOP;

  -- A free entry stays for a minute, so that members read of it. One with a claim stays for good.
  WITH purged AS (
    DELETE FROM hustings.entries WHERE token = ANY (ARRAY(
      SELECT token FROM hustings.entries WHERE session IS NULL AND claimed = 0 AND freed_at < now() - interval '1 minute'
      ORDER BY freed_at LIMIT 2000 FOR UPDATE SKIP LOCKED))
    RETURNING revision)
  UPDATE hustings.state SET revision = latest, horizon = greatest(horizon, (SELECT max(revision) FROM purged)),
    era = stored.era, age_ms = greatest(stored.age_ms, (request->'age_ms')::bigint), claimed = stored.claimed,
    started = pg_postmaster_start_time(), writer = pg_current_xact_id()::xid
  WHERE one;
  IF latest > stored.revision THEN PERFORM pg_notify('hustings', ''); END IF;
  RETURN verdicts;
END $$;

-- exchange is the one statement that a member sends. It commits before it answers,
-- so a member that freezes or is cut off holds no lock.
CREATE OR REPLACE PROCEDURE hustings.exchange_v1(request jsonb, INOUT reply json)
LANGUAGE plpgsql AS $$
DECLARE
  verdicts jsonb;
BEGIN
  COMMIT;
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  PERFORM set_config('lock_timeout', request->>'patience_ms', true);
  SET LOCAL client_min_messages = warning; -- of a commit that no replica has confirmed
  IF current_setting('synchronous_commit') = 'off' THEN
    SET LOCAL synchronous_commit = on;
  END IF;
  IF request ?| '{free,resign,reap,put,claim}' OR NOT hustings.intact_v1(request) THEN
    verdicts := hustings.change_v1(request);
  ELSIF request ? 'sessions' THEN
    PERFORM hustings.renew_v1(request);
  END IF;
  COMMIT;
  SET LOCAL enable_sort = off; -- or a plan made for an empty table would outlive it
  SET LOCAL jit = off;
  SELECT json_build_object(
    'version', version, 'era', era, 'age_ms', age_ms, 'revision', revision, 'horizon', horizon, 'claims', verdicts,
    'sessions', (SELECT array_agg(ARRAY[id, beat, ttl_ms,
      (1000 * date_part('epoch', clock_timestamp() - renewed_at))::bigint]) FROM hustings.sessions),
    'entries', (SELECT json_agg(page) FROM (
      SELECT kind, name, key, session, member, value, token, e.revision, resign FROM hustings.entries e
      WHERE e.revision > (request->'after')::bigint ORDER BY e.revision LIMIT (request->'limit')::integer) page))
  INTO reply FROM hustings.state;
END $$;

END $tables$;
