package cluster_test

import (
	"testing"

	"github.com/hustings/hustings/internal/e2e/testcluster"
)

func TestMain(m *testing.M) { testcluster.Main(m) }
