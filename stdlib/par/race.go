//go:build race

package par

const isRaceBuild = true
