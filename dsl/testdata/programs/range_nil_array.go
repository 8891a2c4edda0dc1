package main

import "fmt"

func main() {
	var p *[2]int
	for i := range *p {
		fmt.Println(i)
	}
	defer func() { fmt.Println(recover()) }()
	for i, x := range *p {
		fmt.Println(i, x)
	}
}
