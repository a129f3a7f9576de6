package demo

var Judge = judge
