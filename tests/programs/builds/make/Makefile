CFLAGS ?= -O2
CXXFLAGS ?= -O2

all: app plugin.so

app: app.o libshapes.so
	$(CC) $(LDFLAGS) app.o -o $@ -L. -lshapes -ldl -Wl,-rpath,'$$ORIGIN'

libshapes.so: shapes.cc
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -fPIC -shared $< -o $@

plugin.so: plugin.c
	$(CC) $(CFLAGS) $(LDFLAGS) -fPIC -shared $< -o $@
