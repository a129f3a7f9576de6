module github.com/hustings/hustings/bench

go 1.26.0

replace github.com/hustings/hustings => ../

require github.com/hustings/hustings v0.0.0
