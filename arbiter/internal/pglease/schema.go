package pglease

import (
	_ "embed"
	"fmt"

	"github.com/jackc/pgx/v5"
)

//go:embed schema.sql
var schema string

// Schema returns the SQL that makes the tables and lets a role use them.
func Schema(role string) string {
	return schema + fmt.Sprintf(`
GRANT USAGE ON SCHEMA hustings TO %[1]s;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA hustings TO %[1]s;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA hustings TO %[1]s;
`, pgx.Identifier{role}.Sanitize())
}
