//go:build !race

package par

const isRaceBuild = false
