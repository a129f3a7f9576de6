package cluster_test

import (
	"testing"

	"github.com/hustings/hustings/internal/testcluster"
)

func TestMain(m *testing.M) { testcluster.Main(m) }
