-- One row, which each writer locks until it commits.
CREATE TABLE counter (last bigint NOT NULL);
INSERT INTO counter VALUES (0);

CREATE TABLE entries (
    id     bigint PRIMARY KEY,
    member text   NOT NULL,
    token  bigint NOT NULL
);
