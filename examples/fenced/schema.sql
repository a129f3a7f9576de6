-- One row: the highest token that has written.
CREATE TABLE fence (token bigint NOT NULL);
INSERT INTO fence VALUES (0);

CREATE TABLE entries (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    member text   NOT NULL,
    token  bigint NOT NULL
);
