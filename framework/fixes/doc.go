// Package fixes holds one package for each bug's fix. They are libraries for production use,
// and importing one brings in none of the test framework.
package fixes
