-- PostgreSQL. A blog's subscribers confirm their address, and never sign in.
CREATE TABLE subscribers (
  id              bigint PRIMARY KEY,
  email           text NOT NULL,
  time_zone       text,
  token           text NOT NULL,
  confirmed_at    timestamptz,
  unsubscribed_at timestamptz
);

CREATE TABLE posts (
  id           bigint PRIMARY KEY,
  slug         text NOT NULL,
  title        text NOT NULL,
  excerpt      text,
  author       text NOT NULL,
  published_at timestamptz
);
