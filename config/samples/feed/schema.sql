-- PostgreSQL.
CREATE TABLE accounts (
  id            uuid PRIMARY KEY,
  email         text NOT NULL,
  first_name    text,
  time_zone     text,
  last_visit_at timestamptz,
  wants_digest  boolean NOT NULL DEFAULT true,
  blocked       boolean NOT NULL DEFAULT false
);

CREATE TABLE posts (
  id         text PRIMARY KEY,
  title      text NOT NULL,
  source     text NOT NULL,
  read_time  integer NOT NULL,
  deleted_at timestamptz
);
