module github.com/hustings/hustings/examples

go 1.26.0

require github.com/hustings/hustings v0.0.0

require golang.org/x/text v0.45.0 // indirect

replace github.com/hustings/hustings => ../
