-- MySQL. Times are in UTC.
CREATE TABLE members (
  id                bigint PRIMARY KEY,
  email             varchar(254) NOT NULL,
  username          varchar(60) NOT NULL,
  locale            varchar(10),
  time_zone         varchar(64),
  joined_on         date NOT NULL,
  last_seen_at      datetime,
  banned_at         datetime,
  digest_every_days int NOT NULL DEFAULT 7, -- 0 is never
  digest_hour       int,
  digest_key        varchar(64) NOT NULL
);

CREATE TABLE topics (
  id          bigint PRIMARY KEY,
  category_id bigint NOT NULL,
  title       varchar(255) NOT NULL,
  replies     int NOT NULL DEFAULT 0,
  created_at  datetime NOT NULL,
  KEY (category_id, created_at)
);

CREATE TABLE watches (
  member_id   bigint NOT NULL,
  category_id bigint NOT NULL,
  PRIMARY KEY (member_id, category_id)
);
