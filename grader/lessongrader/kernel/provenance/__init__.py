"""Works out which rows of which known data set an array holds, and under what scaling."""
