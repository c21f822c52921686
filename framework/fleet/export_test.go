package fleet

var Plan = prepare
