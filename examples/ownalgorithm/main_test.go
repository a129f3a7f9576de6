package main

func Example() {
	main()
	// Output: leader: 8 messages: 15 violations: [] error: <nil>
}
