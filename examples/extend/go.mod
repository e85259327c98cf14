module example.com/extend

go 1.27.3
